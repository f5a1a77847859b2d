/* Borrowed byte strings, and lists of names. Nothing here allocates or reads past `len`. The C library's functions do
 * not serve: they need a terminator, which a slice of an event lacks, and those that ignore case follow the locale. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/text/ascii.h"

/* Not terminated, unless whoever made it says so. */
typedef struct {
    const char *data;
    size_t len;
} Str;

typedef struct {
    const char *const *items;
    size_t count;
} StrList;

/* NULL gives the empty string. */
static inline Str str_of(const char *text)
{
    return text ? (Str){text, strlen(text)} : (Str){"", 0};
}

static inline bool str_equal(Str a, Str b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

bool str_is(Str text, const char *expected);
bool str_starts_with(Str text, const char *prefix);
bool str_ends_with(Str text, const char *suffix);

/* Without leading and trailing ASCII white space. */
Str str_trim(Str text);

/* Cuts the piece before the next separator off *rest. False once nothing is left. */
bool str_split(Str *rest, char separator, Str *piece);

/* An optional minus sign and decimal digits, and nothing else. False on overflow. */
bool str_to_int64(Str text, int64_t *out);

/* Writes the number and a terminator; returns the length. */
enum { INT64_TEXT_SIZE = 21 };
size_t int64_to_text(int64_t number, char out[INT64_TEXT_SIZE]);

/* Equal, or both NULL. */
bool text_equal(const char *a, const char *b);

/* Ignores ASCII case. */
bool strlist_has(StrList list, const char *name);

/* Like str_is, ignoring ASCII case. */
bool str_is_any_case(Str text, const char *expected);

/* What follows the first `count` bytes, which must be there. */
static inline Str str_after(Str text, size_t count)
{
    assert(count <= text.len);
    return count ? (Str){text.data + count, text.len - count} : text;
}

/* Cuts `byte` off the front of *rest, if it stands there. */
static inline bool str_take(Str *rest, char byte)
{
    if (rest->len == 0 || rest->data[0] != byte)
        return false;
    *rest = str_after(*rest, 1);
    return true;
}

/* Cuts the leading decimal digits, if any, off *rest. */
static inline Str str_take_digits(Str *rest)
{
    Str digits = {rest->data, 0};
    while (digits.len < rest->len && ascii_is_digit(rest->data[digits.len]))
        digits.len++;
    *rest = str_after(*rest, digits.len);
    return digits;
}
