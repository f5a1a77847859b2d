/* Finds retired tables and columns, and the views that read them. */
#include "state/tables/retired.h"

static bool has_retired_data(const ObjectRecord *record)
{
    for (size_t i = FIRST_FIELD_COLUMN; i < record->table->column_count; i++)
        if (record->table->columns[i].state == COLUMN_STALE)
            return true;
    return record->state == OBJECT_RETIRED;
}

static void list_columns(const Table *table, const TableFacts *facts, Arena *arena, RetiredData *data)
{
    const char **fields = arena_calloc(arena, table->column_count, sizeof *fields);
    const char **columns = arena_calloc(arena, table->column_count, sizeof *columns);
    size_t count = 0;

    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++) {
        const Column *column = &table->columns[i];

        if (column->state == COLUMN_STALE && strlist_has(facts->columns, column->name)) {
            fields[count] = column->field.name;
            columns[count++] = column->name;
        }
    }
    data->fields = (StrList){fields, count};
    data->columns = (StrList){columns, count};
}

bool retired_data_load(Sink *sink, const ObjectRecord *records, size_t record_count, Arena *arena, RetiredData **found,
                       size_t *count, Err *err)
{
    *found = arena_calloc(arena, record_count, sizeof **found);
    *count = 0;
    for (const ObjectRecord *record = records; record < records + record_count; record++) {
        RetiredData data = {.object = record->table->object, .table_name = record->table->name};
        TableFacts facts = {0};

        if (!has_retired_data(record))
            continue;
        if (!sink_inspect(sink, data.table_name, NULL, arena, &facts, err))
            return false;
        if (record->state != OBJECT_RETIRED)
            list_columns(record->table, &facts, arena, &data);
        if (record->state == OBJECT_RETIRED ? !facts.exists : data.columns.count == 0)
            continue;
        if (!sink_views(sink, data.table_name, data.columns, arena, &data.views, err))
            return false;
        (*found)[(*count)++] = data;
    }
    return true;
}
