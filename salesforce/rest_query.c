/* Follows a query from page to page. */
#include "salesforce/rest_query.h"

#include <assert.h>
#include <inttypes.h>

#include "salesforce/http/url.h"
#include "salesforce/rest.h"

RestQuery query_start(QueryApi api, const char *soql, RecordHandler handler, void *context)
{
    RestQuery query = {.total = -1, .records = {.handler = handler, .context = context}};
    soql_make_path(&query.path, api, soql);
    return query;
}

RestQuery query_resume(const char *path, RecordHandler handler, void *context)
{
    RestQuery query = {.stage = QUERY_LATER_PAGE, .total = -1, .records = {.handler = handler, .context = context}};
    buf_add_text(&query.path, path);
    return query;
}

void query_free(RestQuery *query)
{
    buf_free(&query->path);
}

static bool follow_link(OrgClient *client, RestQuery *query, const char *link, Err *err)
{
    if (!link)
        return org_fail(err, ORG_PASSING, "a query's reply is not the last, yet names no next page");
    Credentials credentials = org_credentials(client_org(client));
    const char *path = url_path_on_instance(link, credentials.instance_url);
    credentials_free(&credentials);
    if (!path)
        return org_fail(err, ORG_PASSING, "a query's next page is not on the org's own address");
    if (str_is(buf_str(&query->path), path))
        return org_fail(err, ORG_PASSING, "a query's page names itself as the next");
    query->path.len = 0;
    buf_add_text(&query->path, path);
    query->stage = QUERY_LATER_PAGE;
    return true;
}

static bool read_envelope(OrgClient *client, RestQuery *query, const Json *envelope, Err *err)
{
    if (!json_int64(json_get(envelope, "totalSize"), &query->total))
        query->total = -1;
    if (!json_is_true(json_get(envelope, "done")))
        return follow_link(client, query, json_text(json_get(envelope, "nextRecordsUrl")), err);
    /* Over several pages, fewer may rightly come: records that are purged meanwhile are skipped. */
    if (query->stage == QUERY_FIRST_PAGE && query->total >= 0 && query->records.count != query->total)
        return org_fail(err, ORG_PASSING, "a query's reply has %" PRId64 " records, but announces %" PRId64,
                        query->records.count, query->total);
    query->stage = QUERY_FINISHED;
    return true;
}

static bool end_page(OrgClient *client, RestQuery *query, bool has_come, Err *err)
{
    Json *envelope = has_come ? record_stream_finish(&query->records, err) : NULL;
    bool ok = envelope && read_envelope(client, query, envelope, err);
    json_free(envelope);
    record_stream_free(&query->records);
    return ok;
}

bool query_take_page(OrgClient *client, RestQuery *query, Str page, Err *err)
{
    assert(query->stage == QUERY_FIRST_PAGE);
    return end_page(client, query, record_stream_feed(&query->records, page, err), err);
}

bool query_next(OrgClient *client, RestQuery *query, Err *err)
{
    assert(query->stage != QUERY_FINISHED && query->path.len > 0);
    RecordStream *records = &query->records;
    *records = (RecordStream){.handler = records->handler, .context = records->context};
    RestCall call = {.path = buf_text(&query->path),
                     .patience = QUERY_PATIENCE,
                     .sink = record_stream_feed,
                     .sink_context = records};
    return end_page(client, query, rest_send(client, &call, NULL, &query->failure, err), err);
}

bool query_was_too_heavy(const RestFailure *failure)
{
    return failure->timed_out || strcmp(failure->code, "QUERY_TIMEOUT") == 0 ||
           strcmp(failure->code, "OPERATION_TOO_LARGE") == 0;
}

static bool append_record(void *context, const Json *record, Err *err)
{
    Buf *array = context;
    if (array->len > HTTP_MAX_BUFFERED_BYTES)
        return org_fail(err, ORG_PASSING, "a query's result is over the limit of %d MB", HTTP_MAX_BUFFERED_BYTES >> 20);
    if (array->len > 1)
        buf_add_char(array, ',');
    json_add_value(array, record);
    return true;
}

Json *rest_query(OrgClient *client, QueryApi api, const char *soql, RestFailure *failure, Err *err)
{
    Buf array = {0};
    buf_add_char(&array, '[');
    RestQuery query = query_start(api, soql, append_record, &array);
    bool ok = true;
    while (ok && query.stage != QUERY_FINISHED)
        ok = query_next(client, &query, err);
    buf_add_char(&array, ']');
    Json *records = ok ? rest_parse(buf_str(&array), err) : NULL;
    if (failure)
        *failure = query.failure;
    query_free(&query);
    buf_free(&array);
    return records;
}
