/* The `where` setting: a condition that is accepted cannot reach outside the parentheses that are put around it. */
#include "schema/privacy/row_filter.h"
#include "tests/fuzz/fuzz.h"

static void require_balanced(const char *condition)
{
    long depth = 0;
    bool is_quoted = false;
    for (const char *at = condition; *at; at++) {
        if (is_quoted && *at == '\\')
            require(*++at);
        else if (*at == '\'')
            is_quoted = !is_quoted;
        else if (!is_quoted)
            depth += (*at == '(') - (*at == ')');
        require(depth >= 0);
    }
    require(depth == 0 && !is_quoted);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    RowFilters filters;
    Err err;
    if (row_filters_parse(arena_text(&arena, (Str){(const char *)data, size}), &arena, &filters, &err))
        for (size_t i = 0; i < filters.count; i++)
            require_balanced(filters.items[i].condition);
    arena_free(&arena);
    return 0;
}
