/* Chooses how to read, and starts over when a way turns out to be closed. */
#include "salesforce/read.h"

#include <inttypes.h>

#include "base/log.h"
#include "salesforce/query.h"
#include "salesforce/reader.h"
#include "salesforce/soql.h"
#include "schema/name.h"

static const ReadCursor FROM_START = {CURSOR_START, NULL, NULL, 0};

bool reader_may_call(const Reader *reader, Err *err)
{
    Org *org = session_org(reader->client);
    Allowance api = org_api_allowance(org);
    if (!allowance_is_under(api, session_options(org)->api_reserve))
        return true;
    err_record(err, ERR_ORG, ORG_API_LIMIT,
               "the org has used %" PRId64 " of its %" PRId64 " daily API calls, which leaves less than api_reserve",
               api.used, api.max);
    return err_hint(err, "wait for the allowance to come back, or lower api_reserve");
}

static bool check_name(const char *name, OrgFault fault, Err *err)
{
    return name_is_api_name(str_of(name)) || org_fail(err, fault, "\"%s\" is not a Salesforce API name", name);
}

static bool check_names(const ReadSpec *spec, Err *err)
{
    bool ok = check_name(spec->object, ORG_BAD_OBJECT, err) &&
              (!spec->stamp_field || check_name(spec->stamp_field, ORG_LASTING, err));
    for (size_t i = 0; ok && i < spec->field_count; i++)
        ok = check_name(spec->fields[i].name, ORG_LASTING, err);
    return ok;
}

/* Counting costs one call, and spares a large object a slow query for a page of records that would be thrown away. An
 * object that cannot be counted is left to the query, which reports any real fault. */
static bool count_records(Reader *reader, bool *is_large, Err *err)
{
    if (!reader_may_call(reader, err))
        return false;
    Buf soql = {0}, path = {0}, body = {0};
    buf_printf(&soql, "SELECT COUNT() FROM %s", reader->spec->object);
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

static ReadOutcome read_from(Reader *reader, const ReadCursor *cursor, Err *err)
{
    bool by_bulk = cursor->kind == CURSOR_BULK;
    if (cursor->kind == CURSOR_START && !soql_has_window(reader->spec) && !count_records(reader, &by_bulk, err))
        return READ_FAILED;
    ReadOutcome outcome = by_bulk ? read_by_bulk(reader, cursor, err) : read_by_query(reader, cursor, err);
    if (outcome == READ_TOO_MANY) {
        pager_discard(&reader->pager);
        outcome = read_by_bulk(reader, &FROM_START, err);
    }
    if (outcome == READ_NO_BULK) {
        log_debug("reading %s by REST, because Bulk refuses it: %s", reader->spec->object, err->message);
        reader->bulk_refused = true;
        outcome = read_by_query(reader, &FROM_START, err);
    }
    return outcome;
}

static bool forget_cursor(Reader *reader, Err *err)
{
    pager_discard(&reader->pager);
    return pager_flush(&reader->pager, &FROM_START, err);
}

static bool read_rows(Reader *reader, Err *err)
{
    Arena arena = {0};
    ReadCursor cursor = read_cursor_parse(reader->spec->cursor, reader->spec, &arena);
    ReadOutcome outcome = read_from(reader, &cursor, err);
    arena_free(&arena);

    if (outcome == READ_CURSOR_DEAD) {
        log_info("reading %s from the start again: %s", reader->spec->object, err->message);
        outcome = forget_cursor(reader, err) ? read_from(reader, &FROM_START, err) : READ_FAILED;
    }
    if (outcome == READ_CURSOR_DEAD)
        err->fault = ORG_PASSING;
    if (outcome == READ_CURSOR_DEAD || outcome == READ_SPOILT)
        forget_cursor(reader, err);
    return outcome == READ_DONE;
}

bool org_read(OrgClient *client, const ReadSpec *spec, ReadHandler handler, void *context, Err *err)
{
    if (!check_names(spec, err))
        return false;
    Reader reader = {.client = client, .spec = spec, .pager = pager_new(spec, handler, context)};
    bool ok = (spec->ids.count > 0 ? read_by_ids(&reader, spec->ids, err) : read_rows(&reader, err)) &&
              (reader.pager.row_count == 0 || pager_flush(&reader.pager, NULL, err));
    pager_free(&reader.pager);
    return ok || err_wrap(err, "reading %s", spec->object);
}
