/* Compares API names by their stems. */
#include "schema/near_name.h"

#include <ctype.h>

#include "base/text/spelling.h"

enum { SHORT_STEM = 5 };

/* Without a suffix such as __c, which may have lost an underscore. */
static Str without_suffix(Str name)
{
    if (name.len > 2 && name.data[name.len - 2] == '_' && isalpha((unsigned char)name.data[name.len - 1]))
        name.len -= 2;
    while (str_ends_with(name, "_"))
        name.len--;
    return name;
}

static Str stem_of(Str name, char out[SPELLING_LONGEST])
{
    Str core = without_suffix(name);
    const char *namespace_end = memmem(core.data, core.len, "__", 2);
    size_t len = 0;

    for (size_t i = namespace_end ? (size_t)(namespace_end - core.data) : 0; i < core.len; i++)
        if (core.data[i] != '_')
            out[len++] = core.data[i];
    return (Str){out, len};
}

size_t name_remoteness(Str typed, Str name)
{
    char typed_letters[SPELLING_LONGEST], name_letters[SPELLING_LONGEST];
    size_t whole = spelling_distance(typed, name);

    if (whole <= 1 || whole == SIZE_MAX)
        return whole <= 1 ? whole : NOT_NEAR;

    Str typed_stem = stem_of(typed, typed_letters);
    size_t stems = spelling_distance(typed_stem, stem_of(name, name_letters));
    size_t allowed = typed_stem.len <= SHORT_STEM ? 1 : 2;
    if (whole <= allowed)
        return whole;
    return stems <= allowed ? stems + 1 + (stems > 0) : NOT_NEAR;
}

bool names_differ_in_digits_only(Str a, Str b)
{
    bool differ = false;

    for (size_t i = 0; a.len == b.len && i < a.len; i++) {
        if (tolower((unsigned char)a.data[i]) == tolower((unsigned char)b.data[i]))
            continue;
        if (!ascii_is_digit(a.data[i]) || !ascii_is_digit(b.data[i]))
            return false;
        differ = true;
    }
    return differ;
}
