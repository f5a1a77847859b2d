/* Keeps a shape's companion columns in step with the columns that they follow. A write of rows gets them here, as
 * ordinary columns, so neither database's writer knows of them. */
#include "sinks/sink.h"

/* What a row's companions are worked out from, besides the row. */
typedef struct {
    Value synced_at;
    size_t stamp_column;
} Sources;

static Value last_change(const Value *values, size_t stamp_column)
{
    Value commit_at = values[COLUMN_COMMIT_AT];
    Value stamp = stamp_column == NO_COLUMN ? value_null() : values[stamp_column];
    Value later = value_time(stamp) > value_time(commit_at) ? stamp : commit_at;

    return later.kind == VALUE_SET ? later : (Value){.kind = VALUE_ABSENT};
}

static Value companion_value(CompanionKind kind, const Sources *sources, const Value *values)
{
    switch (kind) {
    case COMPANION_SYNCED_AT:
        return sources->synced_at;
    case COMPANION_DELETED:
        return values[COLUMN_IS_DELETED];
    case COMPANION_LAST_CHANGE:
        return last_change(values, sources->stamp_column);
    case COMPANION_SERIAL:
    case COMPANION_UNUSED:
        break;
    }
    return (Value){.kind = VALUE_ABSENT};
}

/* It borrows from the table, and has the companions as its last columns. */
static Table table_with_companions(const Table *table, Arena *arena)
{
    Table whole = *table;

    whole.companions = (Companions){0};
    whole.columns = arena_calloc(arena, table->column_count + table->companions.count, sizeof(Column));
    memcpy(whole.columns, table->columns, table->column_count * sizeof(Column));
    for (size_t i = 0; i < table->companions.count; i++)
        whole.columns[whole.column_count++] = companion_column(&table->companions.items[i]);
    return whole;
}

static const Value *row_with_companions(const Table *table, const Sources *sources, const Value *values, Arena *arena)
{
    Value *whole = arena_alloc(arena, (table->column_count + table->companions.count) * sizeof *whole);

    memcpy(whole, values, table->column_count * sizeof *whole);
    for (size_t i = 0; i < table->companions.count; i++)
        whole[table->column_count + i] = companion_value(table->companions.items[i].kind, sources, values);
    return whole;
}

bool sink_write_with_companions(Sink *sink, const Table *table, RowWrite *rows, size_t count, Arena *arena, Err *err)
{
    Table whole = table_with_companions(table, arena);
    Sources sources = {value_from_time(sink->commit_time, arena), table_find(table, SYSTEM_STAMP_FIELD)};
    const Value **given = arena_calloc(arena, count, sizeof(Value *));

    for (size_t i = 0; i < count; i++) {
        given[i] = rows[i].values;
        if (rows[i].kind != WRITE_DELETE)
            rows[i].values = row_with_companions(table, &sources, given[i], arena);
    }

    bool ok = sink->ops->write(sink, &whole, rows, count, arena, err);
    for (size_t i = 0; i < count; i++)
        rows[i].values = given[i];
    return ok;
}
