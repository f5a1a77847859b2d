/* Elements and references. */
#include "lake/store/s3_xml.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text/text.h"

enum { LONGEST_TAG = 48, LONGEST_REFERENCE = 10 };

bool xml_next(Str *rest, const char *name, Str *inside)
{
    char opening[LONGEST_TAG], closing[LONGEST_TAG];
    size_t opening_length = (size_t)snprintf(opening, sizeof opening, "<%s>", name);
    size_t closing_length = (size_t)snprintf(closing, sizeof closing, "</%s>", name);
    const char *start = rest->len > 0 ? memmem(rest->data, rest->len, opening, opening_length) : NULL;

    if (!start)
        return false;
    Str after = str_after(*rest, (size_t)(start - rest->data) + opening_length);
    const char *end = memmem(after.data, after.len, closing, closing_length);
    if (!end)
        return false;
    *inside = (Str){after.data, (size_t)(end - after.data)};
    *rest = str_after(after, inside->len + closing_length);
    return true;
}

/* What stands between & and ; as a code point, or 0. */
static uint32_t resolve(Str reference)
{
    static const struct {
        const char *name;
        uint32_t character;
    } NAMED[] = {{"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}};
    char digits[LONGEST_REFERENCE + 1] = {0};

    for (size_t i = 0; i < COUNT_OF(NAMED); i++)
        if (str_is(reference, NAMED[i].name))
            return NAMED[i].character;
    if (reference.len > LONGEST_REFERENCE || !str_take(&reference, '#'))
        return 0;
    int base = str_take(&reference, 'x') ? 16 : 10;
    memcpy(digits, reference.data, reference.len);
    return (uint32_t)strtoul(digits, NULL, base);
}

const char *xml_text(Str xml, const char *name, Arena *arena)
{
    Str rest;
    Buf text = {0};

    if (!xml_next(&xml, name, &rest))
        return NULL;
    while (rest.len > 0) {
        size_t reach = rest.len < LONGEST_REFERENCE + 2 ? rest.len : LONGEST_REFERENCE + 2;
        const char *end = rest.data[0] == '&' ? memchr(rest.data, ';', reach) : NULL;
        uint32_t character = end ? resolve((Str){rest.data + 1, (size_t)(end - rest.data) - 1}) : 0;

        if (character)
            utf8_add(&text, character);
        else
            buf_add_char(&text, rest.data[0]);
        rest = str_after(rest, character ? (size_t)(end - rest.data) + 1 : 1);
    }
    const char *copy = arena_text(arena, buf_str(&text));
    buf_free(&text);
    return copy;
}
