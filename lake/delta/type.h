/* The types of a Delta table's columns, and how the mirror's values become theirs. */
#pragma once

#include "base/arena.h"
#include "lake/parquet/parquet.h"

typedef struct {
    ParquetType stored; /* a leaf's, other than PARQUET_INT32 */
    int scale;          /* of a decimal */
} DeltaType;

static inline bool delta_type_equal(DeltaType a, DeltaType b)
{
    return a.stored == b.stored && a.scale == b.scale;
}

/* As the log spells it: string, long, decimal(38,10). */
const char *delta_type_name(DeltaType type, Arena *arena);
bool delta_type_parse(const char *name, DeltaType *out);

/* Adds a value, given as terminated canonical text. False, with nothing added, if the type cannot hold it exactly; only
 * a double rounds. */
bool delta_type_add(DeltaType type, Str text, ParquetWriter *writer, size_t column);

/* What the numbers of a column need. A zeroed one has seen none. */
typedef struct {
    ptrdiff_t whole_digits, scale;
    bool beyond_long; /* a fraction, or more than 64 bits */
} NumberNeeds;

/* False if the text is no number, or is beyond a double's range. */
bool number_needs_add(NumberNeeds *needs, Str text);

/* The usual type of numbers that are not integers. With more places, engines overflow on a product. */
#define USUAL_DECIMAL ((DeltaType){PARQUET_DECIMAL, 10})

/* `type` if it meets the needs; else the next that does of decimal(38,10), a wider scale, and double. */
DeltaType delta_type_widen(DeltaType type, NumberNeeds needs);
