/* Reads an object, or a window of it, by REST queries. When the fields are too many for one query, it asks only for
 * the ids, and then fetches each page's records by id. */
#include <stdlib.h>

#include "salesforce/query.h"
#include "salesforce/reader.h"
#include "salesforce/soql.h"
#include "schema/name.h"

typedef struct {
    Reader *reader;
    Query query;
    bool ids_only;
    Arena arena; /* of the current page's ids */
    const char **ids;
    size_t id_count, id_capacity;
} Scan;

static bool suits_bulk(const Scan *scan, int64_t total)
{
    return total >= READ_BULK_FROM_ROWS && !scan->reader->bulk_refused;
}

static bool keep_id(Scan *scan, const Json *record, Err *err)
{
    char id[ID_SIZE];
    if (!id_normalize(str_of(json_text(json_get(record, "Id"))), id))
        return org_fail(err, ORG_PASSING, "Salesforce sent a record without a valid Id");
    scan->ids = xgrow(scan->ids, &scan->id_capacity, scan->id_count + 1, sizeof *scan->ids);
    scan->ids[scan->id_count++] = arena_strdup(&scan->arena, id);
    return true;
}

static bool on_record(void *context, const Json *record, Err *err)
{
    Scan *scan = context;
    int64_t total = scan->query.records.early_size;
    if (!scan->query.is_later && suits_bulk(scan, total))
        return true; /* Bulk is about to send it again */
    if (total > 0)
        scan->reader->pager.total = total;
    return scan->ids_only ? keep_id(scan, record, err) : pager_add_record(&scan->reader->pager, record, err);
}

static void start_query(Scan *scan, bool ids_only)
{
    const ReadSpec *spec = scan->reader->spec;
    Buf soql = {0};
    soql_add_select(&soql, spec, 1, ids_only ? 1 : spec->field_count);
    soql_add_window(&soql, spec);
    query_free(&scan->query);
    scan->query = query_start(QUERY_ALL, buf_text(&soql), on_record, scan);
    scan->ids_only = ids_only;
    buf_free(&soql);
}

static ReadOutcome explain_failure(const Scan *scan, const Err *err)
{
    const RestFailure *failure = &scan->query.failure;
    if (!scan->query.is_later)
        return query_was_too_heavy(failure) && !scan->reader->bulk_refused ? READ_TOO_MANY : READ_FAILED;
    if (strcmp(failure->code, "INVALID_QUERY_LOCATOR") == 0)
        return READ_CURSOR_DEAD;
    if (rest_was_refused(failure, err))
        return err->fault == ORG_LASTING ? READ_CURSOR_DEAD : READ_SPOILT;
    /* A page that came whole and was wrong would come the same way again. */
    return failure->status / 100 == 2 || err->fault == ORG_BAD_FIELD ? READ_SPOILT : READ_FAILED;
}

static bool finish_page(Scan *scan, Err *err)
{
    Reader *reader = scan->reader;
    bool ok = read_by_ids(reader, (StrList){scan->ids, scan->id_count}, err);
    scan->id_count = 0;
    arena_reset(&scan->arena);
    ReadCursor cursor = {.kind = scan->ids_only ? CURSOR_REST_IDS : CURSOR_REST, .path = buf_text(&scan->query.path)};
    return ok && (scan->query.done || pager_flush(&reader->pager, &cursor, err));
}

static ReadOutcome read_pages(Scan *scan, Err *err)
{
    while (!scan->query.done) {
        bool is_first = !scan->query.is_later;
        if (!reader_may_call(scan->reader, err))
            return READ_FAILED;
        bool ok = query_next(scan->reader->client, &scan->query, err);
        if (!ok)
            return explain_failure(scan, err);
        scan->reader->pager.total = scan->query.total;
        bool was_skipped = suits_bulk(scan, scan->query.records.early_size);
        if (is_first && (was_skipped || (!scan->query.done && suits_bulk(scan, scan->query.total))))
            return READ_TOO_MANY;
        if (!finish_page(scan, err))
            return READ_FAILED;
    }
    return READ_DONE;
}

static bool was_too_wide(const Scan *scan)
{
    const RestFailure *failure = &scan->query.failure;
    return !scan->ids_only && !scan->query.is_later &&
           (failure->status == 414 || failure->status == 431 || strcmp(failure->code, "QUERY_TOO_COMPLICATED") == 0);
}

ReadOutcome read_by_query(Reader *reader, const ReadCursor *cursor, Err *err)
{
    Scan scan = {.reader = reader, .ids_only = cursor->kind == CURSOR_REST_IDS};
    if (cursor->kind != CURSOR_START) {
        scan.query = query_resume(cursor->path, on_record, &scan);
    } else {
        start_query(&scan, false);
        if (scan.query.path.len > SOQL_MAX_PATH_BYTES)
            start_query(&scan, true);
    }
    ReadOutcome outcome = read_pages(&scan, err);
    if (outcome == READ_FAILED && was_too_wide(&scan)) {
        start_query(&scan, true);
        outcome = read_pages(&scan, err);
    }
    query_free(&scan.query);
    arena_free(&scan.arena);
    free(scan.ids);
    return outcome;
}
