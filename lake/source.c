/* Reads the bookkeeping, and the database's catalogue. */
#include "lake/source.h"

#include <stdlib.h>

#include "lake/store/store.h"
#include "schema/history/versions.h"
#include "sinks/portable_sql.h"
#include "sinks/sql.h"
#include "state/history/record.h"
#include "state/object.h"

static bool is_integer(const Column *column)
{
    static const char *const NAMES[] = {"int", "integer", "long"};

    return column->sql_type == SQL_BIGINT ||
           (column->field.type_name && strlist_has((StrList){NAMES, COUNT_OF(NAMES)}, column->field.type_name));
}

static DeltaType first_type_of(const Column *column)
{
    switch (column->field.type) {
    case TYPE_BOOL:
        return (DeltaType){PARQUET_BOOL, 0};
    case TYPE_NUMBER:
        return is_integer(column) ? (DeltaType){PARQUET_INT64, 0} : USUAL_DECIMAL;
    case TYPE_DATE:
        return (DeltaType){PARQUET_DATE, 0};
    case TYPE_DATETIME:
        return (DeltaType){PARQUET_TIMESTAMP, 0};
    default:
        return (DeltaType){PARQUET_STRING, 0};
    }
}

static void add_column(SourceTable *out, const Column *column, size_t index, Arena *arena)
{
    DeltaType type = first_type_of(column);

    if (index == COLUMN_ID)
        out->key = out->column_count;
    if (index == COLUMN_SYNCED_AT)
        out->stamp = out->column_count;
    out->columns[out->column_count++] =
        (DeltaColumn){arena_strdup(arena, column->name), type,
                      arena_printf(arena, "%s/%d", delta_type_name(type, arena), column->old_copies)};
}

static bool is_own(size_t index)
{
    return index >= FIRST_OWN_COLUMN && index < FIRST_FIELD_COLUMN;
}

/* The fields first, as the mirror has them. */
static void add_columns(SourceTable *out, const Table *table, StrList existing, Arena *arena)
{
    out->columns = arena_calloc(arena, table->column_count + table->companions.count, sizeof *out->columns);
    for (int own = 0; own <= 1; own++) {
        for (size_t i = 0; i < table->column_count; i++) {
            if (is_own(i) != own || i == COLUMN_COMMIT_NUMBER || i == COLUMN_SEQUENCE_NUMBER ||
                !strlist_has(existing, table->columns[i].name))
                continue;
            if (table_holds_versions(table) && i == table->version_column)
                out->version = out->column_count;
            add_column(out, &table->columns[i], i, arena);
        }
    }
    for (size_t i = 0; i < table->companions.count; i++) {
        Column companion = companion_column(&table->companions.items[i]);

        if (strlist_has(existing, companion.name))
            add_column(out, &companion, NO_COLUMN, arena);
    }
}

static bool add_table(const ObjectRecord *record, const Table *table, StrList existing, Source *source, Err *err)
{
    Arena *arena = &source->arena;
    SourceTable found = {.name = arena_strdup(arena, table->name),
                         .object = arena_strdup(arena, table->object),
                         .key = NO_COLUMN,
                         .stamp = NO_COLUMN,
                         .version = NO_COLUMN,
                         .erased_at = record->purged_at};

    add_columns(&found, table, existing, arena);
    if (found.key == NO_COLUMN || found.stamp == NO_COLUMN ||
        (table_holds_versions(table) && found.version == NO_COLUMN))
        return true;
    if (strchr(found.name, '/') || found.name[0] == '.')
        return err_set(err, ERR_TARGET, "the name of the table %s cannot be a folder's", found.name);
    source->tables = xgrow(source->tables, &source->capacity, source->count + 1, sizeof found);
    source->tables[source->count++] = found;
    return true;
}

static bool add_object(Sink *sink, const ObjectRecord *record, const char *versions_name, Source *source, Err *err)
{
    TableFacts facts = {0};

    if (!sink_inspect(sink, record->table->name, NULL, &source->arena, &facts, err) ||
        !add_table(record, record->table, facts.columns, source, err))
        return false;
    if (!versions_name)
        return true;
    if (!sink_inspect(sink, versions_name, NULL, &source->arena, &facts, err))
        return false;
    Table *layout = versions_layout(record->table, versions_name, facts.columns);
    bool ok = add_table(record, layout, facts.columns, source, err);
    table_free(layout);
    return ok;
}

static const char *versions_name_of(const char *object, const StoredHistory *histories, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_equal(histories[i].object, object))
            return histories[i].record.table_name;
    return NULL;
}

static bool check_named(StrList objects, const ObjectRecord *records, size_t count, Err *err)
{
    for (size_t i = 0; i < objects.count; i++) {
        size_t at = 0;

        while (at < count && !str_is_any_case(str_of(objects.items[i]), records[at].table->object))
            at++;
        if (at == count) {
            err_record(err, ERR_USAGE, 0, "%s is not in the mirror", objects.items[i]);
            return err_hint(err, "`sfmirror status` lists the objects");
        }
    }
    return true;
}

static bool load_identity(Sink *sink, Source *source, Err *err)
{
    StrList times;

    if (!sql_column(sink, PLAIN_QUERY("SELECT applied_at FROM _sfmirror_migration WHERE version = 1"), &source->arena,
                    &times, err))
        return false;
    source->mirror = times.count > 0 ? times.items[0] : "";
    return true;
}

bool source_load(Sink *sink, StrList objects, Source *out, Err *err)
{
    ObjectRecord *records = NULL;
    StoredHistory *histories = NULL;
    size_t count = 0, history_count = 0;

    *out = (Source){0};
    bool ok = load_identity(sink, out, err) && objects_load(sink, &records, &count, err) &&
              histories_load(sink, &out->arena, &histories, &history_count, err) &&
              check_named(objects, records, count, err);
    for (size_t i = 0; i < count; i++) {
        const char *object = records[i].table->object;

        if (ok && (objects.count == 0 || strlist_has(objects, object)))
            ok = add_object(sink, &records[i], versions_name_of(object, histories, history_count), out, err);
        object_record_free(&records[i]);
    }
    for (size_t i = 0; i < history_count; i++)
        history_record_free(&histories[i].record);
    free(records);
    return ok;
}

void source_free(Source *source)
{
    free(source->tables);
    arena_free(&source->arena);
    *source = (Source){0};
}

/* On PostgreSQL, reading takes the lock, and shows today's columns, while the catalogue shows the snapshot's. */
bool source_hold(Sink *sink, const SourceTable *table, Err *err)
{
    Arena arena = {0};
    Buf sql = {0};
    QueryResult none = {0};
    TableFacts facts = {0};

    buf_add_text(&sql, "SELECT * FROM ");
    sql_add_name(&sql, table->name);
    buf_add_text(&sql, " LIMIT 0");
    bool ok = sql_run(sink, PLAIN_QUERY("SAVEPOINT lake_table"), err) &&
              sink_query(sink, PLAIN_QUERY(buf_text(&sql)), &arena, &none, err) &&
              sink_inspect(sink, table->name, NULL, &arena, &facts, err);
    if (ok && (!facts.exists || facts.columns.count != none.column_count))
        ok = lake_fail(err, LAKE_OVERTAKEN, "the mirror's table changed its columns while it was read");
    buf_free(&sql);
    arena_free(&arena);
    return ok;
}

/* The snapshot stays, and the lock goes, so that the writer's next change of columns need not wait for other tables. */
bool source_release(Sink *sink, Err *err)
{
    Arena arena = {0};
    QueryResult none;
    bool ok = sink_query(sink, PLAIN_QUERY("ROLLBACK TO SAVEPOINT lake_table"), &arena, &none, err) &&
              sink_query(sink, PLAIN_QUERY("RELEASE SAVEPOINT lake_table"), &arena, &none, err);

    arena_free(&arena);
    return ok;
}
