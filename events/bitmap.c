/* Reads field bitmaps of any length. */
#include "events/bitmap.h"

#include "base/text/ascii.h"

bool bitmap_is_meant(Str entry)
{
    return entry.len > 0 && ascii_is_digit(entry.data[0]);
}

static bool malformed(Err *err)
{
    return err_set(err, ERR_INPUT, "a bitmap has neither the form 0x1F nor 6-0x1F");
}

bool bitmap_parse(Str entry, Bitmap *bitmap, Err *err)
{
    *bitmap = (Bitmap){.parent = BITMAP_TOP_LEVEL};
    const char *dash = entry.len > 0 ? memchr(entry.data, '-', entry.len) : NULL;
    if (dash) {
        size_t length = (size_t)(dash - entry.data);
        int64_t parent;
        if (!str_to_int64((Str){entry.data, length}, &parent) || parent > INT32_MAX)
            return malformed(err);
        bitmap->parent = (size_t)parent;
        entry = (Str){dash + 1, entry.len - length - 1};
    }
    if (entry.len < 2 || entry.data[0] != '0' || (entry.data[1] | 0x20) != 'x')
        return malformed(err);
    for (size_t i = 2; i < entry.len; i++) {
        if (ascii_hex_value(entry.data[i]) < 0)
            return malformed(err);
    }
    bitmap->digits = (Str){entry.data + 2, entry.len - 2};
    return true;
}

bool bitmap_next(Bitmap *bitmap, size_t *position)
{
    while (bitmap->next_bit / 4 < bitmap->digits.len) {
        size_t bit = bitmap->next_bit;
        int rest = ascii_hex_value(bitmap->digits.data[bitmap->digits.len - 1 - bit / 4]) >> (bit % 4);
        bitmap->next_bit = rest == 0 ? (bit | 3) + 1 : bit + 1;
        if (rest & 1) {
            *position = bit;
            return true;
        }
    }
    return false;
}
