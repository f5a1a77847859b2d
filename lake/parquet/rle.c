/* Run lengths and bit packing. */
#include "lake/parquet/rle.h"

#include "lake/parquet/bytes.h"

/* Numbers are packed in groups of eight, and only the last group of all may be padded. Some readers expect the count of
 * groups to fit one byte. */
enum { GROUP = 8, MOST_GROUPS = 63 };

int rle_width(unsigned highest)
{
    int width = 1;

    while (highest >> width)
        width++;
    return width;
}

static size_t run_length(const uint16_t *numbers, size_t most)
{
    size_t length = 1;

    while (length < most && numbers[length] == numbers[0])
        length++;
    return length;
}

static bool starts_run(const uint16_t *numbers, size_t count)
{
    return count >= GROUP && run_length(numbers, GROUP) == GROUP;
}

static size_t add_run(Buf *out, const uint16_t *numbers, size_t count, int width)
{
    size_t length = run_length(numbers, count);

    bytes_add_varint(out, length << 1);
    for (int shift = 0; shift < width; shift += 8)
        buf_add_char(out, (char)(numbers[0] >> shift));
    return length;
}

static size_t add_packed(Buf *out, const uint16_t *numbers, size_t count, int width)
{
    size_t groups = 1;
    while (groups < MOST_GROUPS && groups * GROUP < count &&
           !starts_run(numbers + groups * GROUP, count - groups * GROUP))
        groups++;
    bytes_add_varint(out, groups << 1 | 1);

    char *next = buf_reserve(out, groups * (size_t)width);
    uint32_t bits = 0;
    int held = 0;
    for (size_t i = 0; i < groups * GROUP; i++) {
        bits |= (uint32_t)(i < count ? numbers[i] : 0) << held;
        for (held += width; held >= 8; held -= 8, bits >>= 8)
            *next++ = (char)bits;
    }
    out->len += groups * (size_t)width;
    return groups * GROUP;
}

void rle_encode(Buf *out, const uint16_t *numbers, size_t count, int width)
{
    for (size_t at = 0; at < count;)
        at += (starts_run(numbers + at, count - at) ? add_run : add_packed)(out, numbers + at, count - at, width);
}
