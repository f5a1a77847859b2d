/* Words for what is retired. */
#include "monitor/status_retired.h"

#include "base/text/count.h"

enum { NAMED_AT_MOST = 20 };

/* `owner` may be NULL; otherwise each name is given as OWNER.NAME. */
static const char *listed(const char *owner, StrList names, Arena *arena)
{
    Buf list = {0};

    for (size_t i = 0; i < names.count && i < NAMED_AT_MOST; i++)
        buf_printf(&list, "%s%s%s%s", i > 0 ? ", " : "", owner ? owner : "", owner ? "." : "", names.items[i]);
    if (names.count > NAMED_AT_MOST)
        buf_printf(&list, " and %zu more", names.count - NAMED_AT_MOST);

    const char *text = arena_strdup(arena, buf_text(&list));
    buf_free(&list);
    return text;
}

static const char *readers_of(const RetiredData *data, Arena *arena)
{
    if (data->views.count == 0)
        return "";
    return arena_printf(arena, "; stale values show in the view%s %s", plural((int64_t)data->views.count),
                        listed(NULL, data->views, arena));
}

Diagnostic status_retired_diagnostic(const RetiredData *data, Arena *arena)
{
    const char *readers = readers_of(data, arena);
    bool is_one = data->fields.count == 1;

    if (data->fields.count == 0)
        return (Diagnostic){
            "retired_object", data->object,
            arena_printf(arena, "%s is retired, so the table %s is no longer updated%s", data->object, data->table_name,
                         readers),
            "To mirror it again, list it in objects. Otherwise drop the table, which ends this warning."};
    return (Diagnostic){
        "retired_field", data->object,
        arena_printf(arena, "%s %s hidden from the user, deleted or excluded, and no longer updated%s",
                     listed(data->object, data->fields, arena), is_one ? "is" : "are", readers),
        arena_printf(arena,
                     "Give the user Read on a hidden field, in Setup > Permission Sets > Object Settings. "
                     "Otherwise drop %s, which ends this warning.",
                     listed(data->table_name, data->columns, arena))};
}
