/* Heroku Connect's mapping: whatever is accepted gives settings that are lists of plain names. */
#include "schema/mapping/heroku_mapping.h"
#include "tests/fuzz/fuzz.h"

static bool is_list_of_names(const char *list)
{
    return !list[strspn(list, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_., ")];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    HerokuMapping mapping;
    Err err;
    if (heroku_mapping_parse((Str){(const char *)data, size}, &arena, &mapping, &err))
        require(*mapping.objects && is_list_of_names(mapping.objects) && is_list_of_names(mapping.include) &&
                is_list_of_names(mapping.index));
    else
        require(err.kind == ERR_INPUT);
    arena_free(&arena);
    return 0;
}
