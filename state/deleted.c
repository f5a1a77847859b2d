/* Tombstones. Their columns are named like a mirrored table's, but by the migrations, whatever the mirror's shape. */
#include "state/deleted.h"

#include "sinks/portable_sql.h"
#include "sinks/sql.h"

bool tombstones_find(Sink *sink, const char *object, const Str *ids, size_t count, Arena *arena, Tombstone **found,
                     size_t *found_count, Err *err)
{
    const char *sql = "SELECT id, deleted_at, deleted_by, _transaction_key, _commit_user, _commit_at, _commit_number,"
                      " _sequence_number FROM _sfmirror_deleted WHERE object = $1 AND id IN " LISTED_IDS;
    QueryResult rows = {0};

    *found_count = 0;
    if (count > 0 && !sink_query(sink, QUERY(sql, object, param_ids(arena, ids, count)), arena, &rows, err))
        return false;
    *found = arena_calloc(arena, rows.row_count, sizeof **found);
    for (size_t i = 0; i < rows.row_count; i++) {
        const char *const *cell = rows.cells + i * rows.column_count;
        RowVersion version = {cell[3], cell[4], cell_time(cell[5]), cell_number(cell[6]), cell_number(cell[7])};

        (*found)[(*found_count)++] = (Tombstone){str_of(cell[0]), cell_time(cell[1]), cell[2], version};
    }
    return true;
}

bool tombstones_exist(Sink *sink, const char *object, bool *any, Err *err)
{
    int64_t found = 0;
    bool ok = sql_number(sink, QUERY("SELECT 1 FROM _sfmirror_deleted WHERE object = $1 LIMIT 1", object), &found, err);

    *any = found != 0;
    return ok;
}

bool tombstones_save(Sink *sink, const char *object, const Tombstone *tombstones, size_t count, Err *err)
{
    enum { PARAMS = 10 };
    const char *sql = "INSERT INTO _sfmirror_deleted (object, id, deleted_at, deleted_by, _synced_at, _transaction_key,"
                      " _commit_user, _commit_at, _commit_number, _sequence_number)"
                      " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)"
                      " ON CONFLICT (object, id) DO UPDATE SET deleted_at = $3, deleted_by = $4, _synced_at = $5,"
                      " _transaction_key = $6, _commit_user = $7, _commit_at = $8, _commit_number = $9,"
                      " _sequence_number = $10";
    Arena arena = {0};
    const char **params = arena_calloc(&arena, count * PARAMS, sizeof *params);
    const char *now = param_time(&arena, sink->commit_time);

    for (size_t i = 0; i < count; i++) {
        const RowVersion *version = &tombstones[i].version;
        const char **row = params + i * PARAMS;

        row[0] = object;
        row[1] = arena_text(&arena, tombstones[i].id);
        row[2] = param_time(&arena, tombstones[i].deleted_at);
        row[3] = tombstones[i].deleted_by;
        row[4] = now;
        if (version->transaction_key) {
            row[5] = version->transaction_key;
            row[6] = version->commit_user;
            row[7] = param_time(&arena, version->commit_at);
            row[8] = param_number(&arena, version->commit_number);
            row[9] = param_number(&arena, version->sequence_number);
        }
    }

    bool ok = sql_run(sink, &(Query){sql, params, PARAMS, count}, err);
    arena_free(&arena);
    return ok;
}

bool tombstones_remove(Sink *sink, const char *object, const Str *ids, size_t count, Err *err)
{
    return sql_run_on_ids(sink, "DELETE FROM _sfmirror_deleted WHERE object = $1 AND id IN " LISTED_IDS, object, ids,
                          count, err);
}

bool tombstones_expire(Sink *sink, Millis before, Err *err)
{
    char time[TIME_TEXT_SIZE];

    time_format(before, time);
    return sql_run(sink, QUERY("DELETE FROM _sfmirror_deleted WHERE _synced_at < $1", time), err);
}

bool tombstones_forget_versions(Sink *sink, Err *err)
{
    const char *sql = "UPDATE _sfmirror_deleted SET _transaction_key = NULL, _commit_user = NULL, _commit_at = NULL,"
                      " _commit_number = NULL, _sequence_number = NULL";

    return sql_run(sink, PLAIN_QUERY(sql), err);
}

bool tombstones_renew_flagged(Sink *sink, const Table *table, Err *err)
{
    Arena arena = {0};
    const char *sql = sql_about(&arena,
                                "INSERT INTO _sfmirror_deleted (object, id, deleted_at, _synced_at)"
                                " SELECT $1, t.{id}, t.{commit_at}, $2 FROM {table} AS t WHERE t.{deleted}"
                                " AND t.{id} IS NOT NULL"
                                " ON CONFLICT (object, id) DO UPDATE SET _synced_at = excluded._synced_at",
                                table);
    bool ok = sql_run(sink, QUERY(sql, table->object, param_time(&arena, sink->commit_time)), err);

    arena_free(&arena);
    return ok;
}
