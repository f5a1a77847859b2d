/* _sfmirror_object, and the tables about each object's columns. */
#include "state/state.h"

#include <stdlib.h>

#include "state/record.h"

static const char *const OBJECT_STATES[OBJECT_STATE_COUNT] = {"loading", "catching_up", "live",
                                                              "partial", "failed",      "retired"};
static const char *const MODES[] = {"stream", "poll"};
static const char *const COLUMN_STATES[] = {"loading", "live", "retired"};

static const char *const KEYS[] = {"object", "table_name"};
static const Member MEMBERS[] = {
    NAMED_MEMBER(ObjectRecord, polled, "mode", MEMBER_FLAG, MODES),
    NAMED_MEMBER(ObjectRecord, state, "state", MEMBER_CHOICE, OBJECT_STATES),
    MEMBER(ObjectRecord, schema_id, MEMBER_TEXT),
    MEMBER(ObjectRecord, synced_until, MEMBER_TIME),
    MEMBER(ObjectRecord, audited_until, MEMBER_TIME),
    MEMBER(ObjectRecord, last_error, MEMBER_TEXT),
    MEMBER(ObjectRecord, blocked_by, MEMBER_TEXT),
    MEMBER(ObjectRecord, trusted_after, MEMBER_TIME),
    MEMBER(ObjectRecord, loaded_at, MEMBER_TIME),
    MEMBER(ObjectRecord, audited_at, MEMBER_TIME),
    MEMBER(ObjectRecord, refreshed_at, MEMBER_TIME),
    MEMBER(ObjectRecord, row_count, MEMBER_NUMBER),
    MEMBER(ObjectRecord, audit_finds, MEMBER_NUMBER),
    MEMBER(ObjectRecord, unheard, MEMBER_NUMBER),
    {"poll_every_ms", MEMBER_NUMBER, offsetof(ObjectRecord, poll_every), NULL, 0, 1},
    MEMBER(ObjectRecord, stamp_field, MEMBER_TEXT),
    MEMBER(ObjectRecord, has_is_deleted, MEMBER_BOOL),
    MEMBER(ObjectRecord, table_identity, MEMBER_TEXT),
};
static const RecordShape SHAPE = {"_sfmirror_object", KEYS, COUNT_OF(KEYS), MEMBERS, COUNT_OF(MEMBERS)};

const char *object_state_name(ObjectState state)
{
    return OBJECT_STATES[state];
}

ObjectRecord object_record_new(const char *object)
{
    ObjectRecord record = {.table = table_new(object)};

    record_clear(&SHAPE, &record);
    record.state = OBJECT_PARTIAL;
    return record;
}

void object_record_free(ObjectRecord *record)
{
    record_clear(&SHAPE, record);
    table_free(record->table);
    record->table = NULL;
}

bool object_record_equal(const ObjectRecord *a, const ObjectRecord *b)
{
    return record_equal(&SHAPE, a, b);
}

void object_record_copy(ObjectRecord *to, const ObjectRecord *from)
{
    record_copy(&SHAPE, to, from);
}

static bool columns_load(Sink *sink, Table *table, Arena *arena, Err *err)
{
    QueryResult rows = {0};

    if (!sink_query(sink,
                    QUERY("SELECT field, label, field_type, compound, derived, state, cleared, old_copies, typed_by"
                          " FROM _sfmirror_column WHERE object = $1 ORDER BY ordinal",
                          table->object),
                    arena, &rows, err))
        return false;
    for (size_t i = 0; i < rows.row_count; i++) {
        const char *const *cell = rows.cells + i * rows.column_count;
        Field field = {.name = cell[0],
                       .label = cell[1],
                       .type_name = cell[2],
                       .compound = cell[3],
                       .type = type_from_name(cell[2]),
                       .derived = cell_bool(cell[4])};

        if (table_find(table, field.name) != NO_COLUMN)
            continue;
        size_t index = table_add(table, &field);
        Column *column = &table->columns[index];
        column->state = (ColumnState)cell_choice(cell[5], COLUMN_STATES, COUNT_OF(COLUMN_STATES), COLUMN_LOADING);
        column->cleared = cell_bool(cell[6]);
        column->old_copies = (int)cell_number(cell[7]);
        column->typed_by = (int)cell_number(cell[8]);
    }
    return true;
}

bool objects_load(Sink *sink, ObjectRecord **records, size_t *count, Err *err)
{
    Arena arena = {0};
    QueryResult rows;
    bool ok = records_select(sink, &SHAPE, &arena, &rows, err);

    *count = 0;
    *records = xcalloc(rows.row_count + 1, sizeof **records);
    for (size_t i = 0; ok && i < rows.row_count; i++) {
        const char *const *cells = rows.cells + i * rows.column_count;
        ObjectRecord *record = &(*records)[(*count)++];

        *record = object_record_new(cells[0]);
        record_fill(&SHAPE, cells, record);
        ok = columns_load(sink, record->table, &arena, err);
    }
    arena_free(&arena);
    if (ok)
        return true;
    while (*count > 0)
        object_record_free(&(*records)[--*count]);
    free(*records);
    *records = NULL;
    return false;
}

bool object_save(Sink *sink, const ObjectRecord *record, Err *err)
{
    const char *keys[] = {record->table->object, record->table->name};

    return record_save(sink, &SHAPE, keys, record, err);
}

bool columns_save(Sink *sink, const Table *table, Err *err)
{
    enum { PARAMS = 12 };
    Arena arena = {0};
    const char **params = arena_calloc(&arena, table->column_count * PARAMS, sizeof *params);
    size_t runs = 0;

    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        const char *row[PARAMS] = {table->object,
                                   column->field.name,
                                   column->name,
                                   i == COLUMN_ID ? "id" : column->field.type_name,
                                   COLUMN_STATES[column->state],
                                   param_number(&arena, (int64_t)i),
                                   column->field.label,
                                   column->field.compound,
                                   param_bool(column->field.derived),
                                   param_bool(column->cleared),
                                   param_number(&arena, column->old_copies),
                                   param_number(&arena, column->typed_by)};

        if (column->name[0] != '_')
            memcpy(params + PARAMS * runs++, row, sizeof row);
    }

    const char *insert = "INSERT INTO _sfmirror_column (object, field, column_name, field_type, state, ordinal, label,"
                         " compound, derived, cleared, old_copies, typed_by)"
                         " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)";
    bool ok = sql_run(sink, QUERY("DELETE FROM _sfmirror_column WHERE object = $1", table->object), err) &&
              sql_run(sink, &(Query){insert, params, PARAMS, runs}, err);
    arena_free(&arena);
    return ok;
}

Millis object_lag(const ObjectRecord *record, Millis now)
{
    if (record->state == OBJECT_RETIRED || record->synced_until == TIME_NONE)
        return TIME_NONE;
    return time_later(0, now - record->synced_until - (record->polled ? record->poll_every : 0));
}

bool schema_change_add(Sink *sink, const char *object, const char *field, const char *change, const char *schema_id,
                       const char *old_column, Err *err)
{
    Arena arena = {0};
    bool ok = sql_run(sink,
                      QUERY("INSERT INTO _sfmirror_schema_change"
                            " (id, object, field, change, schema_id, applied_at, old_column)"
                            " VALUES ((SELECT coalesce(max(id), 0) + 1 FROM _sfmirror_schema_change),"
                            " $1, $2, $3, $4, $5, $6)",
                            object, field, change, schema_id, param_time(&arena, sink->commit_time), old_column),
                      err);

    arena_free(&arena);
    return ok;
}

bool schema_ordinal_find(Sink *sink, const char *object, const char *schema_id, int *ordinal, Err *err)
{
    const char *sql = "SELECT ordinal FROM _sfmirror_schema WHERE object = $1 AND schema_id = $2";
    int64_t found = 0;
    bool ok = !sink->has_mirror || sql_number(sink, QUERY(sql, object, schema_id), &found, err);

    *ordinal = (int)found;
    return ok;
}

bool schema_ordinal_add(Sink *sink, const char *object, const char *schema_id, int *ordinal, Err *err)
{
    const char *sql = "INSERT INTO _sfmirror_schema (object, schema_id, ordinal)"
                      " VALUES ($1, $2, (SELECT count(*) + 1 FROM _sfmirror_schema WHERE object = $1))";

    return sql_run(sink, QUERY(sql, object, schema_id), err) &&
           schema_ordinal_find(sink, object, schema_id, ordinal, err);
}
