/* Follows a query's pages. When the fields are too many for one query, it asks only for the ids, and then fetches
 * each page's records by id. */
#include "salesforce/read/by_query.h"

#include <assert.h>
#include <stdlib.h>

#include "salesforce/read/by_ids.h"
#include "salesforce/read/clauses.h"
#include "salesforce/read/record_id.h"
#include "salesforce/rest_query.h"
#include "salesforce/soql.h"
#include "schema/name.h"

typedef struct {
    Reader *reader;
    RestQuery query;
    bool ids_only;
    LadderStep step; /* after a failed call */
    Arena arena;     /* of the current page's ids */
    const char **ids;
    size_t id_count, id_capacity;
} Scan;

static bool suits_bulk(const Scan *scan, int64_t total)
{
    return total >= READ_BULK_FROM_ROWS && !scan->reader->bulk_refused;
}

/* A range's size says nothing of the whole. */
static void note_total(Scan *scan, int64_t total)
{
    if (scan->reader->range.axis == RANGE_WHOLE)
        scan->reader->pager.total = total;
}

static bool keep_id(Scan *scan, const Json *record, Err *err)
{
    char id[ID_SIZE];
    if (!record_id_of(record, id, err))
        return false;
    scan->ids = xgrow(scan->ids, &scan->id_capacity, scan->id_count + 1, sizeof *scan->ids);
    scan->ids[scan->id_count++] = arena_strdup(&scan->arena, id);
    return true;
}

static bool on_record(void *context, const Json *record, Err *err)
{
    Scan *scan = context;
    int64_t total = scan->query.records.early_size;
    if (scan->query.stage == QUERY_FIRST_PAGE && suits_bulk(scan, total))
        return true; /* Bulk is about to send it again */
    if (total > 0)
        note_total(scan, total);
    return scan->ids_only ? keep_id(scan, record, err) : pager_add_record(&scan->reader->pager, record, err);
}

static void start_query(Scan *scan, bool ids_only)
{
    const ReadSpec *spec = scan->reader->spec;
    Buf soql = {0};
    soql_add_select(&soql, spec, 1, ids_only ? 1 : spec->field_count);
    soql_add_range(&soql, soql_add_where(&soql, spec), spec, &scan->reader->range);
    query_free(&scan->query);
    scan->query = query_start(QUERY_ALL, buf_text(&soql), on_record, scan);
    scan->ids_only = ids_only;
    buf_free(&soql);
}

static ReadOutcome explain_failure(Scan *scan, Err *err)
{
    const RestFailure *failure = &scan->query.failure;
    scan->step =
        reader_step(scan->reader, scan->query.stage == QUERY_LATER_PAGE ? CALL_QUERY_PAGE : CALL_QUERY, failure, err);
    if (scan->step == LADDER_FEWER_ROWS)
        return READ_TOO_MANY;
    if (scan->query.stage == QUERY_FIRST_PAGE)
        return READ_FAILED;
    if (strcmp(failure->code, "INVALID_QUERY_LOCATOR") == 0)
        return READ_CURSOR_DEAD;
    if (rest_was_refused(failure, err))
        return err->fault == ORG_LASTING ? READ_CURSOR_DEAD : READ_UNRESUMABLE;
    /* A page that came whole and was wrong would come the same way again. */
    return failure->status / 100 == 2 || err->fault == ORG_BAD_FIELD ? READ_UNRESUMABLE : READ_FAILED;
}

static bool finish_page(Scan *scan, Err *err)
{
    Reader *reader = scan->reader;
    bool ok = read_by_ids(reader, (StrList){scan->ids, scan->id_count}, NULL, err);
    scan->id_count = 0;
    arena_reset(&scan->arena);
    ReadCursor cursor = {.kind = scan->ids_only ? CURSOR_REST_IDS : CURSOR_REST,
                         .path = buf_text(&scan->query.path),
                         .range = reader->range};
    return ok && (scan->query.stage == QUERY_FINISHED || pager_flush(&reader->pager, &cursor, err));
}

static ReadOutcome read_pages(Scan *scan, Err *err)
{
    while (scan->query.stage != QUERY_FINISHED) {
        bool is_first = scan->query.stage == QUERY_FIRST_PAGE;
        if (!reader_may_call(scan->reader, err))
            return READ_FAILED;
        bool ok = query_next(scan->reader->client, &scan->query, err);
        if (!ok)
            return explain_failure(scan, err);
        reader_call_worked(scan->reader, is_first ? CALL_QUERY : CALL_QUERY_PAGE);
        note_total(scan, scan->query.total);
        /* A large result is left to Bulk, unless it all came, and was kept, in this one page. */
        bool was_skipped = suits_bulk(scan, scan->query.records.early_size);
        if (is_first && (was_skipped || (scan->query.stage != QUERY_FINISHED && suits_bulk(scan, scan->query.total))))
            return READ_TOO_MANY;
        if (!finish_page(scan, err))
            return READ_FAILED;
    }
    return READ_DONE;
}

static bool step_down_to_ids(Scan *scan, Err *err)
{
    Reader *reader = scan->reader;
    if (scan->ids_only || (scan->step != LADDER_IDS_FIRST && scan->step != LADDER_FEWER_FIELDS))
        return false;
    if (scan->step == LADDER_FEWER_FIELDS) {
        reader->bulk_refused = true; /* a job takes all the fields at once, and would be refused alike */
        if (!reader_split_group(reader, 1, reader->spec->field_count, err))
            return false;
    }
    pager_rewind(&reader->pager);
    start_query(scan, true);
    return true;
}

ReadOutcome read_by_query(Reader *reader, const ReadCursor *cursor, Err *err)
{
    assert(cursor->kind != CURSOR_BULK);
    Scan scan = {.reader = reader, .ids_only = cursor->kind == CURSOR_REST_IDS};
    if (cursor->kind != CURSOR_START) {
        scan.query = query_resume(cursor->path, on_record, &scan);
    } else {
        start_query(&scan, reader_group_end(reader, 1) < reader->spec->field_count);
        if (scan.query.path.len > SOQL_MAX_PATH_BYTES)
            start_query(&scan, true);
    }
    ReadOutcome outcome = read_pages(&scan, err);
    if (outcome != READ_DONE && step_down_to_ids(&scan, err))
        outcome = read_pages(&scan, err);
    query_free(&scan.query);
    arena_free(&scan.arena);
    free(scan.ids);
    return outcome;
}

bool read_first_page_path(Reader *reader, Buf *path)
{
    Scan scan = {.reader = reader};
    start_query(&scan, false);
    buf_add_text(path, buf_text(&scan.query.path));
    query_free(&scan.query);
    return path->len <= SOQL_MAX_PATH_BYTES && reader_group_end(reader, 1) == reader->spec->field_count;
}

ReadPause read_first_page_from(Reader *reader, Str reply)
{
    Scan scan = {.reader = reader};
    Err ignored; /* a read that goes alone meets the fault again, and reports it */
    start_query(&scan, false);
    bool ok = query_take_page(reader->client, &scan.query, reply, &ignored) && !suits_bulk(&scan, scan.query.total);
    bool is_finished = scan.query.stage == QUERY_FINISHED;
    if (ok) {
        reader_call_worked(reader, CALL_QUERY);
        note_total(&scan, scan.query.total);
        ok = finish_page(&scan, &ignored) &&
             (reader->pager.row_count == 0 || pager_flush(&reader->pager, NULL, &ignored));
    }
    query_free(&scan.query);
    arena_free(&scan.arena);
    if (!ok)
        return PAUSE_TO_GO_ALONE;
    return is_finished ? PAUSE_NONE : PAUSE_BETWEEN_PAGES;
}
