/* Compares rows with the writes that were just made to them. */
#include "engine/rows/read_back.h"

#include "sinks/sql.h"

/* The version counts too: without it, an event that comes again would be taken for a new one. */
static bool must_be_stored(size_t column)
{
    return column == COLUMN_IS_DELETED || column == COLUMN_TRANSACTION_KEY || column == COLUMN_SEQUENCE_NUMBER ||
           column >= FIRST_FIELD_COLUMN;
}

static Fetch plan_fetch(const Table *table, const RowWrite *writes, size_t count, Arena *arena)
{
    bool *used = arena_calloc(arena, table->column_count, sizeof *used);
    size_t *columns = arena_calloc(arena, table->column_count, sizeof *columns);
    Str *ids = arena_calloc(arena, count, sizeof *ids);
    Fetch fetch = {.table = table, .columns = columns, .ids = ids, .id_count = count};

    for (size_t i = 0; i < count; i++) {
        ids[i] = value_str(writes[i].values[COLUMN_ID]);
        if (writes[i].kind != WRITE_DELETE)
            row_mark_columns(table, writes[i].values, used);
    }
    for (size_t column = COLUMN_IS_DELETED; column < table->column_count; column++)
        if (used[column] && must_be_stored(column))
            columns[fetch.column_count++] = column;
    return fetch;
}

/* NULL if the write took effect. */
static const char *difference(const Sink *sink, const Fetch *fetch, const RowWrite *write, const Value *stored,
                              Arena *arena)
{
    if (write->kind == WRITE_DELETE)
        return stored ? DELETE_SKIPPED : NULL;
    if (!stored)
        return SKIPPED_BY_TRIGGER;
    /* Backwards, so that a field is named sooner than the version. */
    for (size_t i = fetch->column_count; i-- > 0;) {
        size_t index = fetch->columns[i];
        const Column *column = &fetch->table->columns[index];

        if (value_is_stored(write->values[index]) &&
            !value_equal(column->field.type, write->values[index], stored[index], sink->fractions_are_doubles))
            return arena_printf(arena, "a trigger or rule kept the org's value out of the column %s", column->name);
    }
    return NULL;
}

bool write_and_read_back(Mirror *mirror, const Object *object, RowWrite *writes, size_t count, Arena *arena, Err *err)
{
    const Table *table = object->record.table;

    if (count == 0)
        return true;

    const TableRules *rules = sink_rules(mirror->sink, table->name, err);
    if (!rules || !sink_write(mirror->sink, table, writes, count, arena, err))
        return false;
    if (!rules->has_triggers)
        return true;

    Fetch fetch = plan_fetch(table, writes, count, arena);
    if (!sink_fetch(mirror->sink, &fetch, arena, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        RowWrite *write = &writes[i];

        if (write->refusal)
            continue;
        write->refusal = difference(mirror->sink, &fetch, write, fetch.rows[i], arena);
        if (write->refusal && write->kind == WRITE_INSERT && fetch.rows[i])
            write->kind = WRITE_UPDATE;
    }
    return true;
}
