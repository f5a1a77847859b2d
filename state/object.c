/* Objects and their columns as rows. */
#include "state/object.h"

#include <assert.h>
#include <stdlib.h>

#include "state/catalogue/picklist.h"
#include "state/record.h"
#include "state/writer.h"

static const char *const OBJECT_STATES[OBJECT_STATE_COUNT] = {"loading", "catching_up", "live",
                                                              "partial", "failed",      "retired"};
static const char *const MODES[] = {"stream", "poll"};
/* The column `cleared` tells the last two apart. */
static const char *const COLUMN_STATES[] = {
    [COLUMN_LOADING] = "loading", [COLUMN_LIVE] = "live", [COLUMN_STALE] = "retired", [COLUMN_CLEARED] = "retired"};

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
    {"poll_every_ms", MEMBER_NUMBER, 1, offsetof(ObjectRecord, poll_every), NULL, 0},
    MEMBER(ObjectRecord, stamp_field, MEMBER_TEXT),
    MEMBER(ObjectRecord, has_is_deleted, MEMBER_BOOL),
    MEMBER(ObjectRecord, table_identity, MEMBER_TEXT),
    MEMBER_SINCE(2, ObjectRecord, row_filter, MEMBER_TEXT),
    MEMBER_SINCE(2, ObjectRecord, row_filter_is_new, MEMBER_BOOL),
    MEMBER_SINCE(2, ObjectRecord, label, MEMBER_TEXT),
    MEMBER_SINCE(2, ObjectRecord, key_prefix, MEMBER_TEXT),
    MEMBER_SINCE(2, ObjectRecord, erased, MEMBER_NUMBER),
    MEMBER_SINCE(2, ObjectRecord, purged_at, MEMBER_TIME),
};
static const RecordMapping MAPPING = {"_sfmirror_object", KEYS, COUNT_OF(KEYS), MEMBERS, COUNT_OF(MEMBERS)};

const char *object_state_name(ObjectState state)
{
    assert(state < OBJECT_STATE_COUNT);
    return OBJECT_STATES[state];
}

ObjectRecord object_record_of(Table *table)
{
    ObjectRecord record = {.table = table};

    record_clear(&MAPPING, &record);
    record.state = OBJECT_PARTIAL;
    return record;
}

ObjectRecord object_record_new(const char *object)
{
    return object_record_of(table_new(object));
}

void object_record_free(ObjectRecord *record)
{
    record_clear(&MAPPING, record);
    table_free(record->table);
    record->table = NULL;
}

bool object_record_equal(const ObjectRecord *a, const ObjectRecord *b)
{
    return record_equal(&MAPPING, a, b);
}

void object_record_copy(ObjectRecord *to, const ObjectRecord *from)
{
    record_copy(&MAPPING, to, from);
}

static void restore_column(Table *table, const char *const *cell)
{
    enum {
        FIELD,
        NAME,
        LABEL,
        TYPE,
        COMPOUND,
        DERIVED,
        STATE,
        CLEARED,
        OLD_COPIES,
        TYPED_BY,
        REQUIRED,
        LENGTH,
        HELP,
        REFERENCE_TO,
        FORMULA,
        HASHED_WITH
    };
    FieldNotes notes = {.help = cell[HELP], .reference_to = cell[REFERENCE_TO], .formula_text = cell[FORMULA]};
    Field field = {.name = cell[FIELD],
                   .label = cell[LABEL],
                   .type_name = cell[TYPE],
                   .compound = cell[COMPOUND],
                   .hashed_with = cell[HASHED_WITH],
                   .type = cell[HASHED_WITH] ? TYPE_TEXT : type_from_name(cell[TYPE]),
                   .length = (int)cell_number(cell[LENGTH]),
                   .notes = &notes,
                   .derived = cell_bool(cell[DERIVED]),
                   .required = cell_bool(cell[REQUIRED])};
    size_t known = table_find(table, field.name);

    /* The bookkeeping's key does not keep a field from being listed twice. The first counts. */
    if (known != NO_COLUMN && known >= FIRST_FIELD_COLUMN)
        return;

    size_t index = table_restore_column(table, &field, cell[NAME]);
    if (index < FIRST_FIELD_COLUMN)
        return;

    Column *column = &table->columns[index];
    column->state = (ColumnState)cell_choice(cell[STATE], COLUMN_STATES, COUNT_OF(COLUMN_STATES), COLUMN_LOADING);
    if (cell_bool(cell[CLEARED]))
        column->state = COLUMN_CLEARED;
    column->old_copies = (int)cell_number(cell[OLD_COPIES]);
    column->typed_by = (int)cell_number(cell[TYPED_BY]);
}

static bool columns_load(Sink *sink, Table *table, Arena *arena, Err *err)
{
    const char *sql = arena_printf(arena,
                                   "SELECT field, column_name, label, field_type, compound, derived, state, cleared,"
                                   " old_copies, typed_by, %s FROM _sfmirror_column WHERE object = $1 ORDER BY ordinal",
                                   sink->format >= 2 ? "required, length, help, reference_to, formula, hashed_with"
                                                     : "NULL, NULL, NULL, NULL, NULL, NULL");
    QueryResult rows = {0};

    if (!sink_query(sink, QUERY(sql, table->object), arena, &rows, err))
        return false;
    table_reserve(table, rows.row_count + FIRST_FIELD_COLUMN - FIRST_OWN_COLUMN);
    for (size_t i = 0; i < rows.row_count; i++)
        restore_column(table, rows.cells + i * rows.column_count);
    return true;
}

bool objects_load(Sink *sink, ObjectRecord **records, size_t *count, Err *err)
{
    return objects_load_with(sink, COLUMNS_OF_ALL, records, count, err);
}

bool objects_load_with(Sink *sink, ColumnsWanted columns, ObjectRecord **records, size_t *count, Err *err)
{
    static const char retired_sql[] = "SELECT DISTINCT object FROM _sfmirror_column WHERE state = 'retired'";
    Arena arena = {0}, scratch = {0};
    QueryResult rows = {0};
    StrList with_retired = {0};
    const Shape *shape = NULL;
    bool ok = writer_load_shape(sink, NULL, &shape, err) && records_select(sink, &MAPPING, &arena, &rows, err) &&
              (columns == COLUMNS_OF_ALL || sql_column(sink, PLAIN_QUERY(retired_sql), &arena, &with_retired, err));

    *count = 0;
    *records = xcalloc(rows.row_count + 1, sizeof **records);
    for (size_t i = 0; ok && i < rows.row_count; i++) {
        const char *const *cells = rows.cells + i * rows.column_count;
        ObjectRecord *record = &(*records)[(*count)++];

        *record = object_record_of(table_restore(shape, cells[0], cells[1]));
        record_fill(&MAPPING, cells, record);
        if (columns == COLUMNS_OF_ALL || strlist_has(with_retired, cells[0]))
            ok = columns_load(sink, record->table, &scratch, err);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    arena_free(&arena);
    if (ok)
        return true;
    while (*count > 0)
        object_record_free(&(*records)[--*count]);
    free(*records);
    *records = NULL;
    return false;
}

bool object_load_columns(Sink *sink, ObjectRecord *record, Err *err)
{
    Arena arena = {0};
    bool ok = columns_load(sink, record->table, &arena, err);

    arena_free(&arena);
    return ok;
}

bool object_save(Sink *sink, const ObjectRecord *record, Err *err)
{
    const char *keys[] = {record->table->object, record->table->name};

    return record_save(sink, &MAPPING, keys, record, err);
}

bool columns_save(Sink *sink, const Table *table, Err *err)
{
    enum { PARAMS = 18 };
    Arena arena = {0};
    const char **params = arena_calloc(&arena, table->column_count * PARAMS, sizeof *params);
    size_t runs = 0;

    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        FieldNotes told = column->state == COLUMN_CLEARED ? (FieldNotes){0} : field_notes(&column->field);
        const char *row[PARAMS] = {table->object,
                                   column->field.name,
                                   column->name,
                                   column->field.type_name,
                                   COLUMN_STATES[column->state],
                                   param_number(&arena, (int64_t)i),
                                   column->field.label,
                                   column->field.compound,
                                   param_bool(column->field.derived),
                                   param_bool(column->state == COLUMN_CLEARED),
                                   param_number(&arena, column->old_copies),
                                   param_number(&arena, column->typed_by),
                                   param_bool(column->field.required),
                                   param_number(&arena, column->field.length),
                                   told.help,
                                   told.reference_to,
                                   told.formula_text,
                                   column->field.hashed_with};

        /* sfmirror's own columns stand for no field, and have the same names in every shape. */
        if (i < FIRST_OWN_COLUMN || i >= FIRST_FIELD_COLUMN)
            memcpy(params + PARAMS * runs++, row, sizeof row);
    }

    const char *insert = "INSERT INTO _sfmirror_column (object, field, column_name, field_type, state, ordinal, label,"
                         " compound, derived, cleared, old_copies, typed_by, required, length, help,"
                         " reference_to, formula, hashed_with)"
                         " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)";
    bool ok = sql_run(sink, QUERY("DELETE FROM _sfmirror_column WHERE object = $1", table->object), err) &&
              sql_run(sink, &(Query){insert, params, PARAMS, runs}, err);
    for (size_t i = FIRST_FIELD_COLUMN; ok && i < table->column_count; i++)
        ok = table->columns[i].state != COLUMN_CLEARED ||
             picklist_remove(sink, table->object, table->columns[i].field.name, err);
    arena_free(&arena);
    return ok;
}

Millis object_lag(const ObjectRecord *record, Millis now)
{
    if (record->state == OBJECT_RETIRED || record->synced_until == TIME_NONE)
        return TIME_NONE;
    return time_later(0, now - record->synced_until - (record->polled ? record->poll_every : 0));
}
