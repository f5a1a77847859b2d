/* Turns values into their canonical text. Loads pass every cell through here, so each type first checks whether the
 * source's text can be borrowed as it is. */
#include "schema/value.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text/decimal.h"
#include "base/text/text.h"

enum { DATE_LENGTH = 10, TIME_OF_DAY_LENGTH = 12, DOUBLE_TEXT_SIZE = 32 };

static Value misfit(void)
{
    return (Value){NULL, 0, VALUE_MISFIT};
}

static Str without_nuls(Str text, Arena *arena)
{
    char *kept = arena_alloc(arena, text.len);
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i])
            kept[len++] = text.data[i];
    return (Str){kept, len};
}

static bool is_canonical_number(Str text)
{
    bool negative = str_take(&text, '-');
    Str whole = str_take_digits(&text);
    if (whole.len == 0 || (whole.len > 1 && whole.data[0] == '0'))
        return false;
    if (!str_take(&text, '.'))
        return text.len == 0 && !(negative && whole.data[0] == '0');
    Str fraction = str_take_digits(&text);
    return text.len == 0 && fraction.len > 0 && fraction.data[fraction.len - 1] != '0';
}

static Value convert_number(Str text, Arena *arena)
{
    if (is_canonical_number(text))
        return value_of(text);
    Decimal decimal;
    if (!decimal_parse(str_trim(text), &decimal))
        return misfit();
    char *digits = arena_alloc(arena, decimal_size(&decimal));
    return value_of((Str){digits, decimal_write(&decimal, digits)});
}

static Value convert_text(Raw raw, Arena *arena)
{
    if (raw.kind == RAW_NUMBER)
        return convert_number(raw.text, arena);
    return utf8_valid_length(raw.text) == raw.text.len ? value_of(raw.text) : misfit();
}

static Value convert_bool(Str text, Arena *arena)
{
    text = str_trim(text);
    if (str_is_any_case(text, "false"))
        return value_bool(false);
    if (str_is_any_case(text, "true"))
        return value_bool(true);
    Value number = convert_number(text, arena);
    return str_is(value_str(number), "0") || str_is(value_str(number), "1") ? number : misfit();
}

static bool is_canonical_time(FieldType type, Str text)
{
    Millis ignored = 0;
    if (type == TYPE_DATETIME)
        return time_is_formatted(text);
    if (type == TYPE_DATE)
        return text.len == DATE_LENGTH && text.data[7] == '-' && time_parse_date(text, &ignored);
    /* Without the last two checks, 08:15:30.25Z and the leap second 08:15:60.000 would pass. */
    return text.len == TIME_OF_DAY_LENGTH && text.data[8] == '.' && time_parse_of_day(text, &ignored) &&
           ascii_is_digit(text.data[TIME_OF_DAY_LENGTH - 1]) && text.data[6] != '6';
}

static bool read_time(FieldType type, Raw raw, Millis *time)
{
    Str text = str_trim(raw.text);
    if (raw.kind == RAW_NUMBER) {
        Decimal decimal;
        return str_to_int64(text, time) || (decimal_parse(text, &decimal) && decimal_floor(&decimal, time));
    }
    if (type == TYPE_TIME)
        return time_parse_of_day(text, time);
    if (time_parse(text, time))
        return type == TYPE_DATETIME || *time % DAYS(1) == 0;
    return time_parse_date(text, time);
}

static Value write_time(FieldType type, Millis time, Arena *arena)
{
    if (type == TYPE_TIME ? time < 0 || time >= DAYS(1) : !time_in_range(time))
        return misfit();
    char *text = arena_alloc(arena, TIME_TEXT_SIZE);
    if (type == TYPE_TIME)
        return value_of((Str){text, time_format_of_day(time, text)});
    return value_of((Str){text, type == TYPE_DATE ? time_format_date(time, text) : time_format(time, text)});
}

static Value convert_time(FieldType type, Raw raw, Arena *arena)
{
    if (is_canonical_time(type, raw.text))
        return value_of(raw.text);
    Millis time = 0;
    return read_time(type, raw, &time) ? write_time(type, time, arena) : misfit();
}

/* JSON tells a number from text, but a time only by REST's exact way of writing one. */
static Value convert_any(Raw raw, Arena *arena)
{
    Millis time = 0;
    bool is_time = raw.text.len == strlen("2026-12-25T08:15:30.000+0000") && raw.text.data[DATE_LENGTH] == 'T' &&
                   str_ends_with(raw.text, "+0000") && time_parse(raw.text, &time) && time_in_range(time);
    return is_time ? write_time(TYPE_DATETIME, time, arena) : convert_text(raw, arena);
}

Value value_convert(FieldType type, Raw raw, Arena *arena)
{
    if (raw.kind == RAW_DIFF || raw.text.len >= UINT32_MAX / 2)
        return misfit();
    if (raw.kind == RAW_NULL || raw.text.len == 0)
        return value_null();
    if (memchr(raw.text.data, '\0', raw.text.len)) {
        raw.text = without_nuls(raw.text, arena);
        if (raw.text.len == 0)
            return value_null();
    }
    switch (type) {
    case TYPE_BOOL:
        return convert_bool(raw.text, arena);
    case TYPE_NUMBER:
        return convert_number(raw.text, arena);
    case TYPE_DATE:
    case TYPE_TIME:
    case TYPE_DATETIME:
        return convert_time(type, raw, arena);
    case TYPE_ANY:
        return convert_any(raw, arena);
    default:
        return convert_text(raw, arena);
    }
}

Value value_from_int64(int64_t number, Arena *arena)
{
    char *text = arena_alloc(arena, INT64_TEXT_SIZE);
    return value_of((Str){text, int64_to_text(number, text)});
}

Value value_from_time(Millis time, Arena *arena)
{
    return time == TIME_NONE ? value_null() : write_time(TYPE_DATETIME, time, arena);
}

Millis value_time(Value value)
{
    Millis time = TIME_NONE;
    return value.kind == VALUE_SET && time_parse(value_str(value), &time) ? time : TIME_NONE;
}

/* Finds a spelling of at most 15 digits without printing. Such digits and powers of ten are exact as doubles, so
 * their quotient is rounded just as reading the spelling would round it. */
static bool spell_short(double number, char text[DOUBLE_TEXT_SIZE])
{
    double scale = 1;
    for (int places = 0; places <= DBL_DIG && fabs(number * scale) < 1e15; places++) {
        int64_t digits = (int64_t)(number * scale + copysign(0.5, number));
        if ((double)digits / scale == number) {
            size_t len = int64_to_text(digits, text);
            if (places > 0) {
                text[len] = 'e';
                char exponent[INT64_TEXT_SIZE];
                memcpy(text + len + 1, exponent, int64_to_text(-places, exponent) + 1);
            }
            return true;
        }
        scale *= 10;
    }
    return false;
}

/* A normal double with a spelling of under 15 digits prints as that one and zeros, so the search can start there. */
static void spell_long(double number, char text[DOUBLE_TEXT_SIZE])
{
    for (int digits = isnormal(number) ? DBL_DIG : 1; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, DOUBLE_TEXT_SIZE, "%.*e", digits - 1, number);
        if (strtod(text, NULL) == number)
            return;
        /* Doubles are twice as far apart above a power of two as below it, so the next spelling up may do. */
        char *last_digit = text + strcspn(text, "e") - 1;
        if (*last_digit != '9') {
            ++*last_digit;
            if (strtod(text, NULL) == number)
                return;
        }
    }
}

Str number_from_double(double number, Arena *arena)
{
    if (!isfinite(number))
        return str_of("");
    char *text = arena_alloc(arena, DOUBLE_TEXT_SIZE);
    if (!spell_short(number, text))
        spell_long(number, text);
    return value_str(convert_number(str_of(text), arena));
}

static bool is_container(const Json *json)
{
    return json_is_object(json) || json_is_array(json);
}

static Raw raw_from_scalar(const Json *json)
{
    if (json_text(json))
        return (Raw){RAW_TEXT, str_of(json_text(json))};
    if (json_number(json))
        return (Raw){RAW_NUMBER, str_of(json_number(json))};
    if (json_is_bool(json))
        return (Raw){RAW_BOOL, str_of(json_is_true(json) ? "true" : "false")};
    return (Raw){RAW_NULL, str_of("")};
}

static bool is_array_of_scalars(const Json *json)
{
    json_each (item, json) {
        if (is_container(item))
            return false;
    }
    return json_is_array(json);
}

static void add_joined(Buf *out, const Json *array)
{
    json_each (item, array) {
        Str text = raw_from_scalar(item).text;
        if (out->len > 0 && text.len > 0)
            buf_add_char(out, ';');
        buf_add(out, text.data, text.len);
    }
}

Raw raw_from_json(const Json *json, Arena *arena)
{
    if (!is_container(json))
        return raw_from_scalar(json);
    Buf text = {0};
    if (is_array_of_scalars(json))
        add_joined(&text, json);
    else
        json_add_value(&text, json);
    Raw raw = {RAW_TEXT, {arena_text(arena, buf_str(&text)), text.len}};
    buf_free(&text);
    return raw;
}

/* Up to DBL_DIG digits, both they and their power of ten are exact, so that one division rounds correctly. */
static bool short_number_to_double(Str text, double *number)
{
    double sign = str_take(&text, '-') ? -1 : 1;
    Str whole = str_take_digits(&text);
    Str fraction = str_take(&text, '.') ? str_take_digits(&text) : str_of("");
    int64_t digits = 0, scale = 1;

    if (text.len > 0 || whole.len + fraction.len > DBL_DIG)
        return false;
    for (size_t i = 0; i < whole.len; i++)
        digits = digits * 10 + whole.data[i] - '0';
    for (size_t i = 0; i < fraction.len; i++, scale *= 10)
        digits = digits * 10 + fraction.data[i] - '0';
    *number = sign * (double)digits / (double)scale;
    return true;
}

double number_to_double(Str text)
{
    double number = 0;
    if (short_number_to_double(text, &number))
        return number;

    Buf terminated = {0};
    buf_add(&terminated, text.data, text.len);
    number = strtod(buf_text(&terminated), NULL);
    buf_free(&terminated);
    return number;
}

Value value_within_range(FieldType type, Value value, bool as_doubles)
{
    enum { NUMERIC_WHOLE_DIGITS = 131072, NUMERIC_FRACTION_DIGITS = 16383 };

    if (type != TYPE_NUMBER || value.kind != VALUE_SET || value.len <= DBL_MAX_10_EXP)
        return value;
    if (as_doubles)
        return isfinite(number_to_double(value_str(value))) ? value : misfit();
    Str rest = value_str(value);
    str_take(&rest, '-');
    size_t whole_digits = str_take_digits(&rest).len;
    str_take(&rest, '.');
    return whole_digits <= NUMERIC_WHOLE_DIGITS && rest.len <= NUMERIC_FRACTION_DIGITS ? value : misfit();
}

bool value_equal(FieldType type, Value a, Value b, bool as_doubles)
{
    if (a.kind != VALUE_SET || b.kind != VALUE_SET)
        return a.kind == b.kind && a.kind != VALUE_MISFIT;
    if (str_equal(value_str(a), value_str(b)))
        return true;
    if (type != TYPE_NUMBER || !as_doubles)
        return false;
    double number = number_to_double(value_str(a));
    return isfinite(number) && number == number_to_double(value_str(b));
}

void value_add_json(Buf *out, FieldType type, Value value)
{
    if (value.kind != VALUE_SET)
        buf_add_text(out, "null");
    else if (type == TYPE_BOOL)
        buf_add_text(out, value_is_true(value) ? "true" : "false");
    else if (type == TYPE_NUMBER)
        buf_add(out, value.data, value.len);
    else
        json_add_string(out, value_str(value));
}
