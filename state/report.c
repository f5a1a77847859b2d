/* The read-only queries behind `status`. */
#include "state/report.h"

#include <stdlib.h>

#include "sinks/portable_sql.h"
#include "state/writer.h"

static bool select_rows(Sink *sink, const char *sql, MirrorReport *report, QueryResult *rows, Err *err)
{
    return sink_query(sink, PLAIN_QUERY(sql), &report->arena, rows, err);
}

static const char **row_at(const QueryResult *rows, size_t index)
{
    return rows->cells + index * rows->column_count;
}

/* NULL for an object that has no record yet. */
static ObjectWork *work_of(MirrorReport *report, const char *object)
{
    for (size_t i = 0; i < report->object_count; i++)
        if (text_equal(report->objects[i].table->object, object))
            return &report->work[i];
    return NULL;
}

static bool load_repairs(Sink *sink, MirrorReport *report, Err *err)
{
    QueryResult rows;
    if (!select_rows(sink, "SELECT object, count(*) FROM _sfmirror_repair GROUP BY object", report, &rows, err))
        return false;
    for (size_t i = 0; i < rows.row_count; i++) {
        const char **row = row_at(&rows, i);
        ObjectWork *work = work_of(report, row[0]);
        report->repairs_queued += cell_number(row[1]);
        if (work)
            work->repairs_queued = cell_number(row[1]);
    }
    return true;
}

static bool load_histories(Sink *sink, MirrorReport *report, Err *err)
{
    static const char sql[] =
        "SELECT object, table_name, (SELECT count(object) FROM _sfmirror_doubt AS doubt "
        "WHERE doubt.object = history.object) FROM _sfmirror_history AS history WHERE state = 'on'";
    QueryResult rows = {0};
    if (sink->format >= 2 && !select_rows(sink, sql, report, &rows, err))
        return false;
    for (size_t i = 0; i < rows.row_count; i++) {
        const char **row = row_at(&rows, i);
        ObjectWork *work = work_of(report, row[0]);
        if (work) {
            work->versions_table = row[1];
            work->rows_in_doubt = cell_number(row[2]);
        }
    }
    return true;
}

/* What `backfill` has asked of a running `follow` counts too, behind the reads that are planned. */
static bool load_reads(Sink *sink, MirrorReport *report, Err *err)
{
    static const char sql[] = "SELECT object, kind, rows_read, rows_total, 0 AS asked, number FROM _sfmirror_read "
                              "UNION ALL SELECT object, NULL, 0, -1, 1, 0 FROM _sfmirror_request "
                              "ORDER BY asked, number";
    QueryResult rows;
    if (!select_rows(sink, sql, report, &rows, err))
        return false;
    report->reads_queued = (int64_t)rows.row_count;
    for (size_t i = 0; i < rows.row_count; i++) {
        const char **row = row_at(&rows, i);
        ObjectWork *work = work_of(report, row[0]);
        if (work && work->reads_queued++ == 0) {
            work->reading = row[1];
            work->rows_read = cell_number(row[2]);
            work->rows_total = cell_number(row[3]);
        }
    }
    return true;
}

static bool load_rejections(Sink *sink, MirrorReport *report, Err *err)
{
    static const char sql[] = "SELECT object, min(reason), count(*) FROM _sfmirror_rejected WHERE resolved_at IS NULL "
                              "GROUP BY object ORDER BY object NULLS LAST";
    QueryResult rows;
    if (!select_rows(sink, sql, report, &rows, err))
        return false;
    report->rejections = arena_calloc(&report->arena, rows.row_count, sizeof *report->rejections);
    report->rejection_group_count = rows.row_count;
    for (size_t i = 0; i < rows.row_count; i++) {
        const char **row = row_at(&rows, i);
        report->rejections[i] = (RejectionGroup){.object = row[0], .reason = row[1], .count = cell_number(row[2])};
        report->rejections_unresolved += report->rejections[i].count;
    }
    return true;
}

static bool load_old_columns(Sink *sink, MirrorReport *report, Err *err)
{
    static const char sql[] = "SELECT DISTINCT c.object, c.field, o.table_name, c.old_column, "
                              "coalesce(n.column_name, c.field) "
                              "FROM _sfmirror_schema_change c JOIN _sfmirror_object o ON o.object = c.object "
                              "LEFT JOIN _sfmirror_column n ON n.object = c.object AND lower(n.field) = lower(c.field) "
                              "WHERE c.old_column IS NOT NULL ORDER BY 1, 4";
    QueryResult rows;
    if (!select_rows(sink, sql, report, &rows, err))
        return false;
    report->old_columns = arena_calloc(&report->arena, rows.row_count, sizeof *report->old_columns);
    for (size_t i = 0; i < rows.row_count; i++) {
        const char **row = row_at(&rows, i);
        OldColumnUse use = {
            .object = row[0], .field = row[1], .table_name = row[2], .column_name = row[3], .successor = row[4]};
        if (!sink_dependents(sink, use.table_name, use.column_name, &report->arena, &use.dependents, err))
            return false;
        if (use.dependents.count > 0)
            report->old_columns[report->old_column_count++] = use;
    }
    return true;
}

static bool load_hashed_fields(Sink *sink, MirrorReport *report, Err *err)
{
    static const char sql[] = "SELECT object, count(hashed_with) FROM _sfmirror_column WHERE hashed_with IS NOT NULL "
                              "AND state <> 'retired' GROUP BY object";
    QueryResult rows = {0};
    if (sink->format >= 2 && !select_rows(sink, sql, report, &rows, err))
        return false;
    for (size_t i = 0; i < rows.row_count; i++) {
        const char **row = row_at(&rows, i);
        ObjectWork *work = work_of(report, row[0]);
        if (work)
            work->hashed_fields = cell_number(row[1]);
    }
    return true;
}

static bool load_all(Sink *sink, ColumnsWanted columns, MirrorReport *report, Err *err)
{
    if (!checkpoint_load(sink, SOURCE_ORG, &report->org, err) ||
        !checkpoint_load(sink, SOURCE_APPLY, &report->apply, err) ||
        !writer_load(sink, &report->arena, &report->writer, err) ||
        !sink_condition(sink, report->writer.holder, &report->arena, &report->condition, err) ||
        !objects_load_with(sink, columns, &report->objects, &report->object_count, err))
        return false;
    report->work = arena_calloc(&report->arena, report->object_count, sizeof *report->work);
    return load_repairs(sink, report, err) && load_reads(sink, report, err) && load_rejections(sink, report, err) &&
           load_old_columns(sink, report, err) && load_histories(sink, report, err) &&
           load_hashed_fields(sink, report, err) &&
           retired_data_load(sink, report->objects, report->object_count, &report->arena, &report->retired,
                             &report->retired_count, err) &&
           lake_records_load(sink, &report->arena, &report->lakes, &report->lake_count, err) &&
           notice_rows_load(sink, &report->arena, &report->notices, &report->notice_count, err);
}

static bool load_report(Sink *sink, ColumnsWanted columns, MirrorReport *out, Err *err)
{
    *out = (MirrorReport){0};
    bool ok = sink_begin(sink, err) && load_all(sink, columns, out, err);
    sink_rollback(sink);
    return ok;
}

bool mirror_report_load(Sink *sink, MirrorReport *out, Err *err)
{
    return load_report(sink, COLUMNS_OF_ALL, out, err);
}

bool mirror_report_load_brief(Sink *sink, MirrorReport *out, Err *err)
{
    return load_report(sink, COLUMNS_WHERE_RETIRED, out, err);
}

void mirror_report_free(MirrorReport *report)
{
    checkpoint_free(&report->org);
    checkpoint_free(&report->apply);
    for (size_t i = 0; i < report->object_count; i++)
        object_record_free(&report->objects[i]);
    free(report->objects);
    arena_free(&report->arena);
}
