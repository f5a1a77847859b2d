/* Type names and conversions. */
#include "lake/delta/type.h"

#include <math.h>
#include <stdlib.h>

#include "base/text/decimal.h"
#include "base/time/timestamp.h"

#define DECIMAL_PREFIX "decimal(38,"

/* A scale that grows does so to this at least, where it can: each step rewrites the table. */
enum { WIDE_SCALE = 18 };

static const char *const NAMES[] = {
    [PARQUET_STRING] = "string", [PARQUET_BOOL] = "boolean", [PARQUET_INT64] = "long",
    [PARQUET_DOUBLE] = "double", [PARQUET_DATE] = "date",    [PARQUET_TIMESTAMP] = "timestamp",
};

const char *delta_type_name(DeltaType type, Arena *arena)
{
    return type.stored == PARQUET_DECIMAL ? arena_printf(arena, DECIMAL_PREFIX "%d)", type.scale) : NAMES[type.stored];
}

bool delta_type_parse(const char *name, DeltaType *out)
{
    Str text = str_of(name);
    int64_t scale;

    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (NAMES[i] && str_is(text, NAMES[i])) {
            *out = (DeltaType){(ParquetType)i, 0};
            return true;
        }
    }
    if (!str_starts_with(text, DECIMAL_PREFIX))
        return false;
    text = str_after(text, strlen(DECIMAL_PREFIX));
    if (!str_to_int64(str_take_digits(&text), &scale) || scale > PARQUET_PRECISION || !str_is(text, ")"))
        return false;
    *out = (DeltaType){PARQUET_DECIMAL, (int)scale};
    return true;
}

/* Negative for a whole number that ends in zeros. */
static ptrdiff_t places_of(const Decimal *decimal)
{
    return (ptrdiff_t)(decimal->whole.len + decimal->fraction.len) - decimal->point;
}

static Int128 append_digits(Int128 number, Str digits)
{
    for (size_t i = 0; i < digits.len; i++)
        number = number * 10 + (digits.data[i] - '0');
    return number;
}

static bool add_decimal(int scale, Str text, ParquetWriter *writer, size_t column)
{
    Decimal decimal;

    if (!decimal_parse(text, &decimal) || places_of(&decimal) > scale || decimal.point > PARQUET_PRECISION - scale)
        return false;
    Int128 unscaled = append_digits(append_digits(0, decimal.whole), decimal.fraction);
    for (ptrdiff_t places = places_of(&decimal); places < scale; places++)
        unscaled *= 10;
    parquet_add_decimal(writer, column, decimal.negative ? -unscaled : unscaled);
    return true;
}

/* The text is terminated, as a cell's is. */
static bool read_double(Str text, double *out)
{
    char *end;

    *out = strtod(text.data, &end);
    return text.len > 0 && end == text.data + text.len && isfinite(*out);
}

static bool read_integer(ParquetType type, Str text, int64_t *out)
{
    switch (type) {
    case PARQUET_BOOL:
        *out = str_is(text, "1");
        return *out || str_is(text, "0");
    case PARQUET_DATE:
        if (!time_parse_date(text, out))
            return false;
        *out /= DAYS(1);
        return true;
    case PARQUET_TIMESTAMP:
        if (!time_parse(text, out))
            return false;
        *out *= 1000;
        return true;
    default:
        return str_to_int64(text, out);
    }
}

bool delta_type_add(DeltaType type, Str text, ParquetWriter *writer, size_t column)
{
    int64_t integer;
    double number;

    switch (type.stored) {
    case PARQUET_STRING:
        parquet_add_string(writer, column, text);
        return true;
    case PARQUET_DECIMAL:
        return add_decimal(type.scale, text, writer, column);
    case PARQUET_DOUBLE:
        if (!read_double(text, &number))
            return false;
        parquet_add_double(writer, column, number);
        return true;
    default:
        if (!read_integer(type.stored, text, &integer))
            return false;
        parquet_add_integer(writer, column, integer);
        return true;
    }
}

static ptrdiff_t greater(ptrdiff_t a, ptrdiff_t b)
{
    return a > b ? a : b;
}

bool number_needs_add(NumberNeeds *needs, Str text)
{
    Decimal decimal;
    int64_t integer;
    double number;

    if (!decimal_parse(text, &decimal) || (decimal.point > PARQUET_PRECISION && !read_double(text, &number)))
        return false;
    needs->whole_digits = greater(needs->whole_digits, decimal.point);
    needs->scale = greater(needs->scale, places_of(&decimal));
    needs->beyond_long |= !str_to_int64(text, &integer);
    return true;
}

DeltaType delta_type_widen(DeltaType type, NumberNeeds needs)
{
    ptrdiff_t room = PARQUET_PRECISION - needs.whole_digits;

    if (type.stored == PARQUET_DOUBLE || (type.stored == PARQUET_INT64 && !needs.beyond_long))
        return type;
    if (type.stored == PARQUET_INT64)
        type = USUAL_DECIMAL;
    if (needs.scale <= type.scale && type.scale <= room)
        return type;

    ptrdiff_t least = greater(needs.scale, USUAL_DECIMAL.scale);
    if (least > room)
        return (DeltaType){PARQUET_DOUBLE, 0};
    return (DeltaType){PARQUET_DECIMAL, (int)(WIDE_SCALE <= room ? greater(least, WIDE_SCALE) : least)};
}
