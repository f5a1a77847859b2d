#include "schema/privacy/field_history.h"

#include <strings.h>

/* What is left of the name without its suffix: Contact, Opportunity, Invoice__. Empty if it has no such suffix. */
static Str stem_of(const char *history_object)
{
    Str stem = str_of(history_object);

    if (!str_ends_with(stem, "History"))
        return (Str){0};
    stem.len -= strlen(str_ends_with(stem, "FieldHistory") ? "FieldHistory" : "History");
    return stem;
}

bool field_history_is_of(const char *history_object, const char *object)
{
    Str stem = stem_of(history_object);

    return stem.len > 0 && strncasecmp(stem.data, object, stem.len) == 0 &&
           strcasecmp(object + stem.len, str_ends_with(stem, "__") ? "c" : "") == 0;
}

size_t field_history_parent_column(const Table *table)
{
    Str stem = stem_of(table->object);
    Arena arena = {0};

    if (stem.len == 0)
        return NO_COLUMN;

    size_t column = table_find(table, arena_printf(&arena, "%.*sId", (int)stem.len, stem.data));
    arena_free(&arena);
    return column != NO_COLUMN ? column : table_find(table, "ParentId");
}
