/* Borrowed byte strings, and lists of names. */
#include "base/str.h"

bool str_is(Str text, const char *expected)
{
    return str_equal(text, str_of(expected));
}

bool str_is_any_case(Str text, const char *expected)
{
    for (size_t i = 0; i < text.len; i++)
        if (!expected[i] || ascii_lower(text.data[i]) != ascii_lower(expected[i]))
            return false;
    return !expected[text.len];
}

bool str_starts_with(Str text, const char *prefix)
{
    Str start = str_of(prefix);
    return text.len >= start.len && str_equal((Str){text.data, start.len}, start);
}

bool str_ends_with(Str text, const char *suffix)
{
    Str end = str_of(suffix);
    return text.len >= end.len && str_equal(str_after(text, text.len - end.len), end);
}

Str str_trim(Str text)
{
    while (text.len > 0 && ascii_is_space(text.data[0]))
        text = str_after(text, 1);
    while (text.len > 0 && ascii_is_space(text.data[text.len - 1]))
        text.len--;
    return text;
}

bool str_split(Str *rest, char separator, Str *piece)
{
    if (rest->len == 0)
        return false;
    const char *found = memchr(rest->data, separator, rest->len);
    *piece = (Str){rest->data, found ? (size_t)(found - rest->data) : rest->len};
    *rest = str_after(*rest, piece->len + (found ? 1 : 0));
    return true;
}

bool str_to_int64(Str text, int64_t *out)
{
    bool negative = str_take(&text, '-');
    if (text.len == 0)
        return false;
    int64_t number = 0;
    for (size_t i = 0; i < text.len; i++) {
        int digit = text.data[i] - '0';
        if (!ascii_is_digit(text.data[i]) || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, negative ? -digit : digit, &number))
            return false;
    }
    *out = number;
    return true;
}

size_t int64_to_text(int64_t number, char out[INT64_TEXT_SIZE])
{
    char digits[INT64_TEXT_SIZE];
    size_t start = sizeof digits;
    uint64_t magnitude = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    do {
        digits[--start] = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude > 0);
    if (number < 0)
        digits[--start] = '-';
    size_t len = sizeof digits - start;
    memcpy(out, digits + start, len);
    out[len] = '\0';
    return len;
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool strlist_has(StrList list, const char *name)
{
    Str wanted = str_of(name);
    for (size_t i = 0; i < list.count; i++)
        if (str_is_any_case(wanted, list.items[i]))
            return true;
    return false;
}
