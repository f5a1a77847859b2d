/* Notices as rows. */
#include "state/notice.h"

#include "sinks/portable_sql.h"

static const char *const SEVERITIES[] = {[SEVERITY_WARNING] = "warning", [SEVERITY_PROBLEM] = "problem"};

/* A key's columns cannot be NULL. */
static const char *key_param(const char *text)
{
    return text ? text : "";
}

static const char *key_cell(const char *cell)
{
    return cell && *cell ? cell : NULL;
}

bool notice_rows_load(Sink *sink, Arena *arena, Notice **notices, size_t *count, Err *err)
{
    static const char sql[] =
        "SELECT code, object, subject, severity, message, hint, since FROM _sfmirror_notice ORDER BY 1, 2, 3";
    QueryResult rows = {0};

    if (sink->format >= 2 && !sink_query(sink, PLAIN_QUERY(sql), arena, &rows, err))
        return false;
    *notices = arena_calloc(arena, rows.row_count, sizeof **notices);
    *count = rows.row_count;
    for (size_t i = 0; i < rows.row_count; i++) {
        const char **row = rows.cells + i * rows.column_count;

        (*notices)[i] = (Notice){.code = row[0],
                                 .object = key_cell(row[1]),
                                 .subject = key_cell(row[2]),
                                 .severity = cell_choice(row[3], SEVERITIES, COUNT_OF(SEVERITIES), SEVERITY_PROBLEM),
                                 .message = row[4],
                                 .hint = row[5],
                                 .since = cell_time(row[6])};
    }
    return true;
}

bool notice_row_save(Sink *sink, const Notice *notice, Err *err)
{
    static const char sql[] = "INSERT INTO _sfmirror_notice (code, object, subject, severity, message, hint, since) "
                              "VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (code, object, subject) DO UPDATE SET "
                              "severity = excluded.severity, message = excluded.message, hint = excluded.hint";
    Arena arena = {0};
    bool ok = sql_run(sink,
                      QUERY(sql, notice->code, key_param(notice->object), key_param(notice->subject),
                            SEVERITIES[notice->severity], notice->message, key_param(notice->hint),
                            param_time(&arena, sink->commit_time)),
                      err);

    arena_free(&arena);
    return ok;
}

bool notice_row_remove(Sink *sink, const Notice *notice, Err *err)
{
    return sql_run(sink,
                   QUERY("DELETE FROM _sfmirror_notice WHERE code = $1 AND object = $2 AND subject = $3", notice->code,
                         key_param(notice->object), key_param(notice->subject)),
                   err);
}
