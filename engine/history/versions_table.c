#include "engine/history/versions_table.h"

#include <assert.h>

#include "schema/history/versions.h"
#include "state/tables/rows.h"

#define NOTICE_HISTORY_VIEW "history_view"

bool history_is_wanted(const EngineOptions *options, const HistoryRecord *history, const char *object)
{
    if (options->mode == MODE_REPAIR)
        return history->is_on;
    for (size_t i = 0; i < options->history.count; i++)
        if (glob_matches(options->history.items[i], object))
            return true;
    return false;
}

const char *versions_table_name(const HistoryRecord *history, const Table *table, Arena *arena)
{
    return history->table_name ? history->table_name : shape_versions_name(table->name, arena);
}

bool versions_table_check(const HistoryRecord *history, const char *object, const char *name, const TableFacts *facts,
                          Err *err)
{
    if (!facts->exists || (history->table_name && !facts->replaced))
        return true;
    err_record(err, ERR_TARGET, SINK_LASTING, "the target already has a table \"%s\" that sfmirror did not create",
               name);
    return err_hint(err, "rename it, or take %s out of `history`", object);
}

static bool inspect(Mirror *mirror, const Object *object, Arena *arena, TableFacts *facts, Err *err)
{
    const HistoryRecord *history = &object->versions.record;

    return sink_inspect(mirror->sink, versions_table_name(history, object->record.table, arena),
                        history->table_identity, arena, facts, err);
}

bool versions_table_check_new(Mirror *mirror, const Object *object, Err *err)
{
    const HistoryRecord *history = &object->versions.record;
    Arena arena = {0};
    TableFacts facts = {0};
    bool ok = !history_is_wanted(mirror->options, history, object_name(object)) ||
              (inspect(mirror, object, &arena, &facts, err) &&
               versions_table_check(history, object_name(object),
                                    versions_table_name(history, object->record.table, &arena), &facts, err));

    arena_free(&arena);
    return ok;
}

static bool run_ddl(Mirror *mirror, Ddl ddl, const char *name, StrList present, Err *err)
{
    Table *layout = versions_layout(ddl.table, name, present);

    ddl.table = layout;

    bool ok = sink_evolve(mirror->sink, &ddl, err);
    table_free(layout);
    return ok;
}

/* Where the shape shows versions through a view. They are kept whether or not that can be made. */
static bool ensure_view(Mirror *mirror, const Table *table, const char *name, StrList present, Arena *arena, Err *err)
{
    Err failure;

    if (!shape_traits(table->shape)->history_view)
        return true;
    if (run_ddl(mirror, (Ddl){.kind = DDL_HISTORY_VIEW, .table = table, .old_name = table->name}, name, present,
                &failure)) {
        notices_clear(mirror->notices, NOTICE_HISTORY_VIEW, table->object);
        return true;
    }
    if (!err_is(&failure, ERR_TARGET, SINK_BLOCKED)) {
        *err = failure;
        return false;
    }
    notices_raise(mirror->notices,
                  (Notice){.code = NOTICE_HISTORY_VIEW,
                           .object = table->object,
                           .severity = SEVERITY_PROBLEM,
                           .message = arena_printf(arena, "The history view of %s is missing or out of date: %s",
                                                   table->object, failure.message),
                           .hint = arena_printf(arena, "To mend it, %s; then start sfmirror again.", failure.hint)});
    return true;
}

static bool ensure(Mirror *mirror, Object *object, Arena *arena, Err *err)
{
    HistoryRecord *history = &object->versions.record;
    const Table *table = object->record.table;
    const char *name = arena_strdup(arena, versions_table_name(history, table, arena));
    TableFacts facts = {0};
    TableFacts own_facts = {0};

    /* It gets the retired columns that the object's table still has, since a field may come back without any DDL. */
    if (!inspect(mirror, object, arena, &facts, err) ||
        !versions_table_check(history, table->object, name, &facts, err) ||
        !sink_inspect(mirror->sink, table->name, NULL, arena, &own_facts, err) ||
        !run_ddl(mirror, (Ddl){.kind = DDL_ENSURE_TABLE, .table = table}, name,
                 facts.exists ? facts.columns : own_facts.columns, err) ||
        !inspect(mirror, object, arena, &facts, err) || !ensure_view(mirror, table, name, facts.columns, arena, err))
        return false;
    if (!history->table_name)
        history->lagging_until = TIME_NONE;
    xreplace(&history->table_name, name);
    xreplace(&history->table_identity, facts.identity);
    history->is_on = true;
    table_free(object->versions.layout);
    object->versions.layout = versions_layout(table, name, facts.columns);
    object->versions.revision = table->revision;
    return history_save(mirror->sink, table->object, history, err);
}

bool versions_table_ensure(Mirror *mirror, Object *object, Err *err)
{
    Arena arena = {0};
    bool ok = ensure(mirror, object, &arena, err);

    arena_free(&arena);
    return ok;
}

bool versions_table_columns(Mirror *mirror, const Object *object, Arena *arena, StrList *columns, Err *err)
{
    TableFacts facts = {0};
    bool ok = !object->versions.record.table_name || inspect(mirror, object, arena, &facts, err);

    *columns = facts.replaced ? (StrList){0} : facts.columns;
    return ok;
}

static bool fail_changed(const Object *object, Err *err)
{
    return err_set_fault(err, ERR_TARGET, SINK_CHANGED, "the table \"%s\" was dropped or replaced",
                         object->versions.record.table_name);
}

const Table *versions_table_layout(Mirror *mirror, Object *object, Err *err)
{
    ObjectVersions *versions = &object->versions;

    assert(object_keeps_history(object));
    if (versions->layout && versions->revision == object->record.table->revision)
        return versions->layout;

    /* Making a lost table is left to the next start, which also gives its rows their first versions. */
    Arena arena = {0};
    StrList columns = {0};
    bool ok = versions_table_columns(mirror, object, &arena, &columns, err) &&
              (columns.count > 0 ? ensure(mirror, object, &arena, err) : fail_changed(object, err));
    arena_free(&arena);
    return ok ? versions->layout : NULL;
}

bool versions_table_evolve(Mirror *mirror, const Object *object, const Ddl *ddl, Err *err)
{
    Arena arena = {0};
    StrList present = {0};
    bool ok = versions_table_columns(mirror, object, &arena, &present, err);
    bool applies = ddl->kind == DDL_REPLACE_COLUMN ? strlist_has(present, ddl->table->columns[ddl->column].name)
                                                   : present.count > 0;

    ok = ok && (!applies || run_ddl(mirror, *ddl, object->versions.record.table_name, present, err));
    if (ok && applies && ddl->kind == DDL_ENSURE_TABLE)
        ok = ensure_view(mirror, ddl->table, object->versions.record.table_name, present, &arena, err);
    arena_free(&arena);
    return ok;
}

bool versions_table_clear_column(Mirror *mirror, const Object *object, const Column *column, Err *err)
{
    Arena arena = {0};
    StrList present = {0};
    bool ok = versions_table_columns(mirror, object, &arena, &present, err);
    Table *layout =
        present.count > 0 ? versions_layout(object->record.table, object->versions.record.table_name, present) : NULL;

    for (int copy = 0; ok && layout && copy <= column->old_copies; copy++) {
        const char *name = copy == 0 ? column->name : shape_old_column_name(column->name, copy, &arena);

        ok = !strlist_has(present, name) || rows_clear_column(mirror->sink, layout, name, err);
    }
    table_free(layout);
    arena_free(&arena);
    return ok;
}
