/* Bounds and dictionaries. */
#include "lake/parquet/values.h"

#include <stdlib.h>

#include "base/map.h"
#include "lake/parquet/bytes.h"

enum { LENGTH_SIZE = 4, MOST_ENTRIES = 8192, SLOT_COUNT = 2 * MOST_ENTRIES, MOST_DICTIONARY_BYTES = 1 << 20 };

typedef struct DictionarySlot {
    uint32_t offset; /* in the dictionary's bytes */
    uint32_t number; /* the index plus 1; 0 in a free slot */
} DictionarySlot;

/* The value at `bytes`, with a string's length. */
static Str value_at(const char *bytes, size_t size)
{
    return (Str){bytes, size ? size : LENGTH_SIZE + (size_t)bytes_le32(bytes)};
}

static double double_at(const char *bytes)
{
    uint64_t bits = bytes_le64(bytes);
    double number;

    memcpy(&number, &bits, sizeof number);
    return number;
}

static bool is_less(ParquetType type, Str a, Str b)
{
    switch (type) {
    case PARQUET_INT32:
    case PARQUET_DATE:
        return (int32_t)bytes_le32(a.data) < (int32_t)bytes_le32(b.data);
    case PARQUET_INT64:
    case PARQUET_TIMESTAMP:
        return (int64_t)bytes_le64(a.data) < (int64_t)bytes_le64(b.data);
    case PARQUET_DOUBLE:
        return double_at(a.data) < double_at(b.data);
    case PARQUET_DECIMAL:
        if ((a.data[0] ^ b.data[0]) & 0x80)
            return a.data[0] & 0x80;
        return memcmp(a.data, b.data, a.len) < 0;
    default: {
        int order = memcmp(a.data, b.data, a.len < b.len ? a.len : b.len);
        return order < 0 || (order == 0 && a.len < b.len);
    }
    }
}

bool values_bounds(PlainValues values, Str *least, Str *greatest)
{
    size_t size = parquet_value_size(values.type);
    const char *next = values.plain.data;

    for (size_t i = 0; i < values.count; i++) {
        Str value = str_after(value_at(next, size), size ? 0 : LENGTH_SIZE);

        next = value.data + value.len;
        if (i == 0)
            *least = *greatest = value;
        else if (is_less(values.type, *greatest, value))
            *greatest = value;
        else if (is_less(values.type, value, *least))
            *least = value;
    }
    return values.count > 0;
}

static DictionarySlot *find_slot(Dictionary *dictionary, Str value, size_t size)
{
    for (uint64_t at = map_hash(value);; at++) {
        DictionarySlot *slot = &dictionary->slots[at % SLOT_COUNT];

        if (slot->number == 0 || str_equal(value_at(dictionary->plain.data + slot->offset, size), value))
            return slot;
    }
}

bool dictionary_build(Dictionary *dictionary, PlainValues values)
{
    size_t size = parquet_value_size(values.type);
    const char *next = values.plain.data;

    if (values.type == PARQUET_BOOL || values.count < 2)
        return false;
    if (!dictionary->slots)
        dictionary->slots = xmalloc(SLOT_COUNT * sizeof(DictionarySlot));
    memset(dictionary->slots, 0, SLOT_COUNT * sizeof(DictionarySlot));
    dictionary->plain.len = dictionary->count = 0;
    dictionary->indexes = xgrow(dictionary->indexes, &dictionary->index_capacity, values.count, sizeof(uint16_t));

    for (size_t i = 0; i < values.count; i++) {
        Str value = value_at(next, size);
        DictionarySlot *slot = find_slot(dictionary, value, size);

        if (slot->number == 0) {
            if (dictionary->count == MOST_ENTRIES || dictionary->count >= values.count / 2 ||
                dictionary->plain.len + value.len > MOST_DICTIONARY_BYTES)
                return false;
            *slot = (DictionarySlot){(uint32_t)dictionary->plain.len, (uint32_t)++dictionary->count};
            buf_add(&dictionary->plain, value.data, value.len);
        }
        dictionary->indexes[i] = (uint16_t)(slot->number - 1);
        next += value.len;
    }
    return true;
}

void dictionary_free(Dictionary *dictionary)
{
    buf_free(&dictionary->plain);
    free(dictionary->indexes);
    free(dictionary->slots);
    *dictionary = (Dictionary){0};
}
