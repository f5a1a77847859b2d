/* Classes of ASCII characters. Unlike ctype.h, these take any char and ignore the locale. */
#pragma once

#include <stdbool.h>

static inline bool ascii_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static inline bool ascii_is_letter(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 26;
}

static inline bool ascii_is_alphanumeric(char c)
{
    return ascii_is_digit(c) || ascii_is_letter(c);
}

static inline bool ascii_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline char ascii_lower(char c)
{
    return (char)(ascii_is_upper(c) ? c | 0x20 : c);
}

/* -1 for what is no hex digit. */
static inline int ascii_hex_value(char c)
{
    char lower = ascii_lower(c);
    if (lower >= 'a' && lower <= 'f')
        return lower - 'a' + 10;
    return ascii_is_digit(c) ? c - '0' : -1;
}
