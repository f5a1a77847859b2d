/* Reads by a Bulk API 2.0 query job. A finished job is left for Salesforce to remove: its last rows may not be stored
 * yet when the read returns, and a restart would need them again. */
#include <inttypes.h>

#include "base/codec.h"
#include "salesforce/csv_rows.h"
#include "salesforce/reader.h"
#include "salesforce/soql.h"
#include "salesforce/url.h"

enum { ROWS_PER_DOWNLOAD = 100000, FIRST_POLL_MS = 25, USUAL_LONGEST_POLL_MS = 5000, LONGEST_JOB_HOURS = 12 };

typedef struct {
    Reader *reader;
    Arena arena;
    ReadCursor cursor;
    int64_t total; /* by the finished job's own count; -1 if it gives none */
} Job;

static const char *job_id(const Job *job)
{
    return strrchr(job->cursor.path, '/') + 1;
}

static ReadOutcome create_job(Job *job, Err *err)
{
    Reader *reader = job->reader;
    if (!reader_may_call(reader, err))
        return READ_FAILED;
    Buf soql = {0}, text = {0};
    soql_add_select(&soql, reader->spec, 1, reader->spec->field_count);
    soql_add_window(&soql, reader->spec);
    buf_add_text(&text, "{\"operation\":\"queryAll\",\"query\":");
    json_add_string(&text, buf_str(&soql));
    buf_add_char(&text, '}');
    RestFailure failure;
    Json *reply = rest_json(reader->client, "POST", "jobs/query", buf_text(&text), &failure, err);

    ReadOutcome outcome = READ_FAILED;
    Str id = str_of(json_text(json_get(reply, "id")));
    if (id.len > 0) {
        text.len = 0;
        buf_printf(&text, "/services/data/v%s/jobs/query/", session_api_version(session_org(reader->client)));
        percent_encode(&text, id);
        job->cursor = (ReadCursor){.kind = CURSOR_BULK, .path = arena_text(&job->arena, buf_str(&text))};
        outcome = pager_flush(&reader->pager, &job->cursor, err) ? READ_DONE : READ_FAILED;
    } else if (reply) {
        err_record(err, ERR_ORG, ORG_PASSING, "Salesforce gave the new Bulk job no id");
    } else if (rest_was_refused(&failure, err) && err->fault != ORG_BAD_FIELD) {
        outcome = READ_NO_BULK;
    }
    json_free(reply);
    buf_free(&soql);
    buf_free(&text);
    return outcome;
}

static ReadOutcome explain_failed_call(const RestFailure *failure, const Err *err)
{
    if (err->fault == ORG_BAD_FIELD)
        return READ_SPOILT;
    bool is_gone = rest_was_refused(failure, err) || strcmp(failure->code, "INVALID_QUERY_LOCATOR") == 0;
    return is_gone ? READ_CURSOR_DEAD : READ_FAILED;
}

static ReadOutcome explain_failed_job(const Job *job, const Json *info, Err *err)
{
    const char *message = json_text(json_get(info, "errorMessage"));
    char words[QUOTE_SIZE];
    session_quote(session_org(job->reader->client), str_of(message ? message : "no reason was given"), words,
                  sizeof words);
    bool is_bad_field = message && (strstr(message, "INVALID_FIELD") || strstr(message, "No such column"));
    err_record(err, ERR_ORG, is_bad_field ? ORG_BAD_FIELD : ORG_PASSING, "Bulk job %s %s: %s", job_id(job),
               text_equal(json_text(json_get(info, "state")), "Aborted") ? "was aborted" : "failed", words);
    return !is_bad_field && message && strstr(message, "not supported") ? READ_NO_BULK : READ_SPOILT;
}

static ReadOutcome poll_job(Job *job, bool *is_complete, Err *err)
{
    if (!reader_may_call(job->reader, err))
        return READ_FAILED;
    RestFailure failure;
    Json *info = rest_json(job->reader->client, NULL, job->cursor.path, NULL, &failure, err);
    if (!info)
        return explain_failed_call(&failure, err);

    ReadOutcome outcome = READ_DONE;
    const char *state = json_text(json_get(info, "state"));
    *is_complete = text_equal(state, "JobComplete");
    if (!json_int64(json_get(info, "numberRecordsProcessed"), &job->total))
        job->total = -1;
    if (!state) {
        err_record(err, ERR_ORG, ORG_PASSING, "Salesforce gave Bulk job %s no state", job_id(job));
        outcome = READ_FAILED;
    } else if (text_equal(state, "Failed") || text_equal(state, "Aborted")) {
        outcome = explain_failed_job(job, info, err);
    }
    json_free(info);
    return outcome;
}

/* Each wait is a share of the time so far, so a quick job is noticed quickly and one of an hour costs some 100 calls.
 */
static Millis poll_delay(Millis waited)
{
    return time_earlier(FIRST_POLL_MS + waited / 4, time_later(USUAL_LONGEST_POLL_MS, waited / 20));
}

static ReadOutcome wait_for_job(Job *job, Err *err)
{
    Millis started_at = clock_monotonic();
    ReadOutcome outcome = READ_DONE;
    for (bool is_complete = false; outcome == READ_DONE && !is_complete;) {
        if (!cancel_sleep(session_cancel(job->reader->client), poll_delay(clock_monotonic() - started_at))) {
            err_record(err, ERR_ORG, ORG_CANCELLED, "cancelled");
            return READ_FAILED;
        }
        if (clock_monotonic() - started_at > HOURS(LONGEST_JOB_HOURS)) {
            err_record(err, ERR_ORG, ORG_PASSING, "Bulk job %s has not finished in %d hours", job_id(job),
                       LONGEST_JOB_HOURS);
            return READ_SPOILT;
        }
        outcome = poll_job(job, &is_complete, err);
    }
    return outcome;
}

static bool download(Job *job, int64_t *count, RestFailure *failure, Err *err)
{
    Buf path = {0};
    buf_printf(&path, "%s/results?maxRecords=%d", job->cursor.path, ROWS_PER_DOWNLOAD);
    if (job->cursor.locator) {
        buf_add_text(&path, "&locator=");
        percent_encode(&path, str_of(job->cursor.locator));
    }
    CsvRows *rows = csv_rows_new(&job->reader->pager);
    RestCall call = {.path = buf_text(&path),
                     .accept = "text/csv",
                     .patience = MINUTES(10),
                     .sink = csv_rows_feed,
                     .sink_context = rows};
    bool ok = rest_send(job->reader->client, &call, NULL, failure, err) && csv_rows_finish(rows, count, err);
    csv_rows_free(rows);
    buf_free(&path);
    return ok;
}

static bool check_count(const Job *job, const char *what, int64_t count, int64_t announced, Err *err)
{
    return announced < 0 || count == announced ||
           org_fail(err, ORG_PASSING, "%s of Bulk job %s has %" PRId64 " records, but announces %" PRId64, what,
                    job_id(job), count, announced);
}

/* Leaves the cursor without a locator after the last page. */
static ReadOutcome read_page(Job *job, Err *err)
{
    Reader *reader = job->reader;
    Http *http = session_http(reader->client);
    RestFailure failure;
    int64_t count = 0, announced = 0;
    if (!reader_may_call(reader, err))
        return READ_FAILED;
    if (!download(job, &count, &failure, err))
        return explain_failed_call(&failure, err);
    if (str_to_int64(str_of(http_header(http, "Sforce-NumberOfRecords")), &announced) &&
        !check_count(job, "a page", count, announced, err))
        return READ_FAILED;

    job->cursor.rows += count;
    Str locator = str_trim(str_of(http_header(http, "Sforce-Locator")));
    if (locator.len == 0 || str_is(locator, "null")) {
        job->cursor.locator = NULL;
        return check_count(job, "the result", job->cursor.rows, job->total, err) ? READ_DONE : READ_SPOILT;
    }
    if (!is_visible_ascii(locator) || str_equal(locator, str_of(job->cursor.locator))) {
        err_record(err, ERR_ORG, ORG_PASSING, "a page of Bulk job %s names no usable next page", job_id(job));
        return READ_SPOILT;
    }
    job->cursor.locator = arena_text(&job->arena, locator);
    return pager_flush(&reader->pager, &job->cursor, err) ? READ_DONE : READ_FAILED;
}

static ReadOutcome read_pages(Job *job, Err *err)
{
    if (job->total >= 0)
        job->reader->pager.total = job->total;
    ReadOutcome outcome;
    do
        outcome = read_page(job, err);
    while (outcome == READ_DONE && job->cursor.locator);
    return outcome;
}

ReadOutcome read_by_bulk(Reader *reader, const ReadCursor *cursor, Err *err)
{
    Job job = {.reader = reader, .cursor = *cursor};
    ReadOutcome outcome = cursor->kind == CURSOR_BULK ? READ_DONE : create_job(&job, err);
    if (outcome == READ_DONE)
        outcome = wait_for_job(&job, err);
    if (outcome == READ_DONE)
        outcome = read_pages(&job, err);
    arena_free(&job.arena);
    return outcome;
}
