/* Tells a mistyped word from what may be a secret. */
#include "settings/quote.h"

#include <ctype.h>
#include <stdio.h>

/* More digits than this are rare in a mistyped word, and usual in a secret. */
enum { MOST_DIGITS_SHOWN = 2 };

Quote quote_typed(Str typed)
{
    Quote quote = {"(not shown)"};
    size_t digits = 0;
    for (size_t i = 0; i < typed.len; i++) {
        digits += isdigit((unsigned char)typed.data[i]) != 0;
        if (strchr(":@=!", typed.data[i]))
            return quote;
    }
    if (digits <= MOST_DIGITS_SHOWN && typed.len + sizeof "\"\"" <= sizeof quote.text)
        snprintf(quote.text, sizeof quote.text, "\"%.*s\"", (int)typed.len, typed.data);
    return quote;
}
