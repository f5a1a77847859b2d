#include "sinks/history_view.h"

#include "sinks/sql.h"

enum { VIEW_START, VIEW_END, VIEW_ACTIVE, VIEW_SYNCED, FIRST_STORED };

StrList history_view_columns(const Table *layout, StrList stored, Arena *arena)
{
    const HistoryView *view = shape_traits(layout->shape)->history_view;
    const char **names = (const char **)arena_calloc(arena, FIRST_STORED + stored.count, sizeof *names);
    size_t count = FIRST_STORED;

    names[VIEW_START] = view->start;
    names[VIEW_END] = view->end;
    names[VIEW_ACTIVE] = view->active;
    names[VIEW_SYNCED] = view->synced;
    for (size_t i = 0; i < stored.count; i++)
        if (stored.items[i][0] != '_')
            names[count++] = stored.items[i];
    return (StrList){names, count};
}

/* A delete only ends the version before it, and a version of no length would share its start with the next. */
const char *history_view_select(const Table *layout, StrList columns, const char *end, Arena *arena)
{
    const char *own[FIRST_STORED] = {[VIEW_START] = "_valid_from",
                                     [VIEW_END] = end,
                                     [VIEW_ACTIVE] = "_valid_to IS NULL",
                                     [VIEW_SYNCED] = sql_about(arena, "{synced_at}", layout)};
    Buf sql = {0};

    for (size_t i = 0; i < columns.count; i++) {
        buf_add_text(&sql, i == 0 ? "SELECT /* " HISTORY_VIEW_MARK " */ " : ", ");
        if (i < FIRST_STORED)
            buf_printf(&sql, "%s AS ", own[i]);
        sql_add_name(&sql, columns.items[i]);
    }
    sql_add_about(&sql, " FROM {table} WHERE NOT {deleted} AND (_valid_to IS NULL OR _valid_to > _valid_from)", layout);

    const char *text = arena_text(arena, buf_str(&sql));
    buf_free(&sql);
    return text;
}

bool history_view_fail_taken(const char *name, Err *err)
{
    err_record(err, ERR_TARGET, SINK_BLOCKED, "the target already has %s, which sfmirror did not create", name);
    return err_hint(err, "rename it, and keep it for the history that came before");
}
