/* Chooses how to read, and starts over in the next way when one turns out to be closed. */
#include "salesforce/read/read.h"

#include <assert.h>

#include "base/log.h"
#include "salesforce/org_refusal.h"
#include "salesforce/read/bulk/by_bulk.h"
#include "salesforce/read/by_ids.h"
#include "salesforce/read/by_query.h"
#include "salesforce/read/by_ranges.h"
#include "salesforce/read/clauses.h"
#include "salesforce/read/cursor.h"
#include "salesforce/read/ladder.h"
#include "salesforce/read/memory.h"
#include "salesforce/read/pager.h"
#include "salesforce/read/range.h"
#include "salesforce/read/reader.h"
#include "salesforce/read/record_id.h"
#include "salesforce/rest.h"
#include "salesforce/rest_query.h"
#include "salesforce/soql.h"
#include "schema/name.h"

/* Counting costs one call, and spares a large object a slow query for a page of records that would be thrown away. An
 * object that cannot be counted is left to the query, which reports any real fault. */
static bool count_records(Reader *reader, bool *is_large, Err *err)
{
    if (!reader_may_call(reader, err))
        return false;
    Buf soql = {0}, path = {0}, body = {0};
    buf_printf(&soql, "SELECT COUNT() FROM %s", reader->spec->object);
    soql_add_where(&soql, reader->spec);
    soql_make_path(&path, QUERY_ALL, buf_text(&soql));
    RestCall call = {.path = buf_text(&path), .patience = QUERY_PATIENCE};
    RestFailure failure;
    Json *reply = rest_send(reader->client, &call, &body, &failure, err) ? rest_parse(buf_str(&body), err) : NULL;
    if (!json_int64(json_get(reply, "totalSize"), &reader->pager.total))
        reader->pager.total = -1;

    *is_large = reader->pager.total >= READ_BULK_FROM_ROWS || query_was_too_heavy(&failure);
    bool ok = reply || *is_large || (rest_was_refused(&failure, err) && err->fault != ORG_BAD_OBJECT);
    json_free(reply);
    buf_free(&soql);
    buf_free(&path);
    buf_free(&body);
    return ok;
}

/* In CSV, such a field's number 12500000 and its text 1.25E7 look the same. */
static bool has_any_type(const ReadSpec *spec)
{
    for (size_t i = 0; i < spec->field_count; i++)
        if (spec->fields[i].type == TYPE_ANY)
            return true;
    return false;
}

/* A Bulk job takes all the fields at once. */
static bool bulk_is_open(const Reader *reader)
{
    return !has_any_type(reader->spec) && clock_monotonic() >= reader->memory->bulk_closed_until &&
           read_memory_has_bulk_allowance(client_org(reader->client)) &&
           reader_group_end(reader, 1) == reader->spec->field_count;
}

/* Starting over makes the handler look for repeats, which a read that has brought nothing can spare it. */
static bool change_way(Reader *reader, Err *err)
{
    pager_discard(&reader->pager);
    return !(reader->pager.has_handed_over_rows || reader->spec->cursor) || reader_start_over(reader, err);
}

static ReadOutcome read_from(Reader *reader, const ReadCursor *cursor, Err *err)
{
    if (cursor->range.axis != RANGE_WHOLE)
        return read_by_ranges(reader, cursor, err);
    bool by_bulk = cursor->kind == CURSOR_BULK;
    if (cursor->kind == CURSOR_START && !reader->bulk_refused && !soql_has_window(reader->spec) &&
        !count_records(reader, &by_bulk, err))
        return READ_FAILED;

    ReadOutcome outcome = by_bulk ? read_by_bulk(reader, cursor, err) : read_by_query(reader, cursor, err);
    if (outcome == READ_TOO_MANY && !reader->bulk_refused)
        outcome = change_way(reader, err) ? read_by_bulk(reader, &READ_FROM_START, err) : READ_FAILED;
    if (outcome == READ_NO_BULK) {
        reader->bulk_refused = true;
        outcome = change_way(reader, err) ? read_by_query(reader, &READ_FROM_START, err) : READ_FAILED;
    }
    if (outcome == READ_TOO_MANY)
        outcome = change_way(reader, err) ? read_by_ranges(reader, &READ_FROM_START, err) : READ_FAILED;
    return outcome;
}

static bool read_rows(Reader *reader, Err *err)
{
    Arena arena = {0};
    ReadCursor cursor = read_cursor_parse(reader->spec->cursor, reader->spec, &arena);
    reader->bulk_refused |= !bulk_is_open(reader);
    ReadOutcome outcome = read_from(reader, &cursor, err);
    arena_free(&arena);

    if (outcome == READ_CURSOR_DEAD) {
        log_info("reading %s from the start again: %s", reader->spec->object, err->message);
        outcome = reader_start_over(reader, err) ? read_from(reader, &READ_FROM_START, err) : READ_FAILED;
    }
    /* A cursor that dies twice is no lasting refusal, and the next attempt must not meet it again. */
    if (outcome == READ_CURSOR_DEAD)
        err->fault = ORG_PASSING;
    if (outcome == READ_CURSOR_DEAD || outcome == READ_UNRESUMABLE)
        reader_start_over(reader, err);
    if (outcome == READ_PAUSED)
        return true;
    return outcome == READ_DONE && (reader->pager.row_count == 0 || pager_flush(&reader->pager, NULL, err));
}

typedef struct {
    Arena arena;
    const char **ids;
    size_t count;
} Matches;

static bool keep_matches(void *context, ReadPage *page)
{
    Matches *matches = context;
    for (size_t i = 0; i < page->row_count; i++)
        matches->ids[matches->count++] = arena_text(&matches->arena, value_str(page->values[i]));
    read_page_free(page);
    return true;
}

/* For an object too wide to be judged and read by one query: the org names those that match, and only they are read. */
static bool read_matches(Reader *reader, Err *err)
{
    ReadSpec ids_only = *reader->spec;
    Matches matches = {0};
    ids_only.field_count = 1;
    matches.ids = (const char **)arena_calloc(&matches.arena, ids_only.ids.count, sizeof *matches.ids);

    Reader judge = *reader;
    judge.spec = &ids_only;
    judge.pager = pager_new(&ids_only, keep_matches, &matches);
    bool ok = read_by_ids(&judge, ids_only.ids, ids_only.condition, err) && pager_flush(&judge.pager, NULL, err) &&
              read_by_ids(reader, (StrList){matches.ids, matches.count}, NULL, err);
    pager_free(&judge.pager);
    arena_free(&matches.arena);
    return ok;
}

/* Records that came whole are handed over even if others did not, so that a read cut short still gets further. */
static bool read_listed(Reader *reader, Err *err)
{
    Err ignored;
    const char *condition = reader->spec->condition;
    bool ok = !condition || read_by_ids_suits_condition(reader, condition)
                  ? read_by_ids(reader, reader->spec->ids, condition, err)
                  : read_matches(reader, err);
    return (reader->pager.row_count == 0 || pager_flush(&reader->pager, NULL, ok ? err : &ignored)) && ok;
}

static bool read_all(Reader *reader, Err *err)
{
    const ReadSpec *spec = reader->spec;
    if (!reader_check_names(reader, err))
        return false;
    if (spec->ids.count > 0 ? read_listed(reader, err) : read_rows(reader, err))
        return true;
    org_refusal_hint_for_object(spec->object, err);
    if (spec->condition && (err_is(err, ERR_ORG, ORG_LASTING) || err_is(err, ERR_ORG, ORG_BAD_FIELD)))
        err_record_hint(err, "if its condition is the cause, correct it in `where`; `sfmirror check` tries it");
    return err_wrap(err, "reading %s", spec->object);
}

bool org_read_turn(OrgClient *client, const ReadSpec *spec, ReadHandler handler, void *context, ReadPause *pause,
                   Err *err)
{
    assert(spec->object && spec->field_count > 0 && handler);
    Reader reader = reader_new(client, spec, handler, context);
    reader.pause = pause;
    if (pause)
        *pause = PAUSE_NONE;
    bool ok = read_all(&reader, err);
    pager_free(&reader.pager);
    return ok;
}

bool org_read(OrgClient *client, const ReadSpec *spec, ReadHandler handler, void *context, Err *err)
{
    return org_read_turn(client, spec, handler, context, NULL, err);
}

Millis read_job_check_delay(Millis waited)
{
    return bulk_poll_delay(waited);
}

bool org_try_read(OrgClient *client, const char *object, Err *err)
{
    if (!read_check_name(object, ORG_BAD_OBJECT, err))
        return false;
    Buf soql = {0};
    buf_printf(&soql, "SELECT Id FROM %s LIMIT 1", object);
    RestFailure failure;
    Json *records = rest_query(client, QUERY_ALL, buf_text(&soql), &failure, err);
    bool ok = records || ladder_step(CALL_QUERY, &failure, err, 1) == LADDER_FEWER_ROWS;
    char id[ID_SIZE];
    if (json_first(records))
        ok = record_id_of(json_first(records), id, err);
    json_free(records);
    buf_free(&soql);
    if (!ok)
        org_refusal_hint_for_object(object, err);
    return ok;
}
