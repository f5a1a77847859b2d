/* The list that `erase` reads: each id that comes of it was there, for nothing may be guessed. */
#include <strings.h>

#include "cli/commands/erase/id_list.h"
#include "tests/fuzz/fuzz.h"

enum { SHORT_ID_LENGTH = 15 };

/* A list in UTF-16 has a NUL beside each character. */
static bool mentions(Str text, Str id)
{
    Buf plain = {0};
    bool is_there = false;
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i])
            buf_add_char(&plain, text.data[i]);
    for (size_t at = 0; !is_there && at + SHORT_ID_LENGTH <= plain.len; at++)
        is_there = strncasecmp(plain.data + at, id.data, SHORT_ID_LENGTH) == 0;
    buf_free(&plain);
    return is_there;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str text = {(const char *)data, size};
    IdList list = {0};
    Err err;
    require(id_list_add_saved(&list, text, &err) || err.kind == ERR_INPUT);
    for (size_t i = 0; i < list.count; i++)
        require(list.ids[i].len == ID_LENGTH && mentions(text, list.ids[i]));
    id_list_free(&list);
    return 0;
}
