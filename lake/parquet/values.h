/* What is worked out from a column's values in Parquet's plain encoding: their bounds, and a dictionary. */
#pragma once

#include "lake/parquet/node.h"

typedef struct {
    ParquetType type;
    Str plain; /* a boolean takes a whole byte here */
    size_t count;
} PlainValues;

/* The least and the greatest value, without a string's length. False if there is none. */
bool values_bounds(PlainValues values, Str *least, Str *greatest);

/* A zeroed one is ready to use, and may be built again. */
typedef struct {
    Buf plain; /* the distinct values */
    size_t count;
    uint16_t *indexes; /* one for each value */
    size_t index_capacity;
    struct DictionarySlot *slots;
} Dictionary;

/* False if the values are too varied for a dictionary to pay. */
bool dictionary_build(Dictionary *dictionary, PlainValues values);
void dictionary_free(Dictionary *dictionary);
