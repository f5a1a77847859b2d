/* The Delta protocol's framing around a portable Roaring bitmap. */
#include "lake/delta/vector.h"

#include <roaring/roaring.h>

#include "lake/delta/names.h"
#include "lake/parquet/bytes.h"

enum { FILE_FORMAT = 1, PORTABLE_MAGIC = 1681511377, FRAME_BYTES = VECTOR_OFFSET + 2 * sizeof(uint32_t) };

static uint32_t crc32_of(Str bytes)
{
    uint32_t crc = UINT32_MAX;

    for (size_t i = 0; i < bytes.len; i++) {
        crc ^= (unsigned char)bytes.data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

/* The format holds 64-bit places, as one bitmap for each value of their upper half. Ours are all in the first. */
static void add_bitmap(const bool *is_live, size_t count, Buf *out)
{
    roaring_bitmap_t *marks = roaring_bitmap_create();

    if (!marks)
        out_of("memory");
    for (size_t i = 0; i < count; i++)
        if (!is_live[i])
            roaring_bitmap_add(marks, (uint32_t)i);
    roaring_bitmap_run_optimize(marks);
    bytes_add_le32(out, PORTABLE_MAGIC);
    bytes_add_le64(out, 1);
    bytes_add_le32(out, 0);
    char *room = buf_reserve(out, roaring_bitmap_portable_size_in_bytes(marks));
    out->len += roaring_bitmap_portable_serialize(marks, room);
    roaring_bitmap_free(marks);
}

void vector_write(const bool *is_live, size_t count, Buf *out)
{
    Buf bitmap = {0};

    add_bitmap(is_live, count, &bitmap);
    buf_add_char(out, FILE_FORMAT);
    bytes_add_be32(out, (uint32_t)bitmap.len);
    buf_add(out, bitmap.data, bitmap.len);
    bytes_add_be32(out, crc32_of(buf_str(&bitmap)));
    buf_free(&bitmap);
}

/* In Z85: five digits for each four bytes. */
const char *vector_encoded_id(FileRef vector, Arena *arena)
{
    static const char DIGITS[] =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
    unsigned char bytes[UUID_BYTES] = {0};
    char *text = arena_calloc(arena, UUID_BYTES / 4 * 5 + 1, 1);
    int64_t version;

    file_id_parse(str_of(vector.id), bytes, &version);
    for (size_t group = 0; group < UUID_BYTES / 4; group++) {
        uint32_t number;
        memcpy(&number, bytes + group * 4, sizeof number);
        number = be32toh(number);
        for (size_t digit = 5; digit-- > 0; number /= 85)
            text[group * 5 + digit] = DIGITS[number % 85];
    }
    return text;
}

int64_t vector_bitmap_size(FileRef vector)
{
    return vector.size - FRAME_BYTES;
}
