/* Creates a job, waits for it, and downloads its pages. A finished job is left for Salesforce to remove: its last
 * rows may not be stored yet when the read returns, and a restart would need them again. */
#include "salesforce/read/bulk/by_bulk.h"

#include <assert.h>
#include <inttypes.h>

#include "base/log.h"
#include "base/text/codec.h"
#include "salesforce/http/url.h"
#include "salesforce/read/bulk/csv_rows.h"
#include "salesforce/read/clauses.h"
#include "salesforce/rest.h"

enum { MOST_ROWS_PER_PAGE = 25000, FEWEST_ROWS_PER_PAGE = 200 };
enum { FIRST_POLL_MS = 25, USUAL_LONGEST_POLL_MS = 5000, LONGEST_JOB_HOURS = 12 };

/* How long an object whose job came to nothing is read by REST. */
#define BULK_CLOSED_FOR HOURS(6)

/* A download that takes turns gives way at the first page's end after this long. Going on costs one call. */
#define LONGEST_TURN SECONDS(5)

typedef struct {
    Reader *reader;
    Arena arena;
    ReadCursor cursor;
    int64_t total; /* by the finished job's own count; -1 if it gives none */
} Job;

static const char *job_id(const Job *job)
{
    assert(job->cursor.kind == CURSOR_BULK);
    return strrchr(job->cursor.path, '/') + 1;
}

/* Gives `otherwise` unless the step leaves Bulk. */
static ReadOutcome take_step(Job *job, LadderStep step, ReadOutcome otherwise, const Err *err)
{
    Reader *reader = job->reader;
    if (step == LADDER_REST) {
        log_info("reading %s by REST, since Bulk does not serve it: %s", reader->spec->object, err->message);
        reader->memory->bulk_closed_until = clock_monotonic() + BULK_CLOSED_FOR;
    }
    if (step == LADDER_REST_FOR_ALL && read_memory_bulk_spent(client_org(reader->client)))
        log_warn("the org's Bulk allowance is spent, so objects are read by REST until it returns: %s", err->message);
    return step == LADDER_REST || step == LADDER_REST_FOR_ALL ? READ_NO_BULK : otherwise;
}

static ReadOutcome create_job(Job *job, Err *err)
{
    Reader *reader = job->reader;
    if (!reader_may_call(reader, err))
        return READ_FAILED;
    Buf soql = {0}, text = {0};
    soql_add_select(&soql, reader->spec, 1, reader->spec->field_count);
    soql_add_where(&soql, reader->spec);
    buf_add_text(&text, "{\"operation\":\"queryAll\",\"query\":");
    json_add_string(&text, buf_str(&soql));
    buf_add_char(&text, '}');
    RestFailure failure;
    Json *reply = rest_json(reader->client, "POST", "jobs/query", buf_text(&text), &failure, err);

    ReadOutcome outcome = READ_FAILED;
    Str id = str_of(json_text(json_get(reply, "id")));
    if (id.len > 0) {
        text.len = 0;
        buf_printf(&text, "/services/data/v%s/jobs/query/", org_api_version(client_org(reader->client)));
        percent_encode(&text, id);
        job->cursor = (ReadCursor){.kind = CURSOR_BULK, .path = arena_text(&job->arena, buf_str(&text))};
        reader_call_worked(reader, CALL_NEW_JOB);
        read_memory_bulk_accepted(client_org(reader->client));
        outcome = pager_flush(&reader->pager, &job->cursor, err) ? READ_DONE : READ_FAILED;
    } else {
        if (reply)
            err_record(err, ERR_ORG, ORG_PASSING, "Salesforce gave the new Bulk job no id");
        outcome = take_step(job, reader_step(reader, CALL_NEW_JOB, &failure, err), READ_FAILED, err);
    }
    json_free(reply);
    buf_free(&soql);
    buf_free(&text);
    return outcome;
}

static ReadOutcome explain_failed_call(const RestFailure *failure, const Err *err)
{
    if (err->fault == ORG_BAD_FIELD)
        return READ_UNRESUMABLE;
    bool is_gone = rest_was_refused(failure, err) || strcmp(failure->code, "INVALID_QUERY_LOCATOR") == 0;
    return is_gone ? READ_CURSOR_DEAD : READ_FAILED;
}

static ReadOutcome explain_failed_job(const Job *job, const Json *info, Err *err)
{
    const char *message = json_text(json_get(info, "errorMessage"));
    char words[QUOTE_SIZE];
    org_quote(client_org(job->reader->client), str_of(message ? message : "no reason was given"), words, sizeof words);
    bool is_bad_field = message && (strstr(message, "INVALID_FIELD") || strstr(message, "No such column"));
    err_record(err, ERR_ORG, is_bad_field ? ORG_BAD_FIELD : ORG_PASSING, "Bulk job %s %s: %s", job_id(job),
               text_equal(json_text(json_get(info, "state")), "Aborted") ? "was aborted" : "failed", words);
    return READ_UNRESUMABLE;
}

static ReadOutcome poll_job(Job *job, bool *is_complete, Err *err)
{
    if (!reader_may_call(job->reader, err))
        return READ_FAILED;
    RestFailure failure;
    Json *info = rest_json(job->reader->client, NULL, job->cursor.path, NULL, &failure, err);
    if (!info)
        return take_step(job, reader_step(job->reader, CALL_JOB_STATE, &failure, err),
                         explain_failed_call(&failure, err), err);
    reader_call_worked(job->reader, CALL_JOB_STATE);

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

Millis bulk_poll_delay(Millis waited)
{
    return time_earlier(FIRST_POLL_MS + waited / 4, time_later(USUAL_LONGEST_POLL_MS, waited / 20));
}

static ReadOutcome give_up_waiting(const Job *job, Err *err)
{
    err_record(err, ERR_ORG, ORG_PASSING, "Bulk job %s has not finished in %d hours", job_id(job), LONGEST_JOB_HOURS);
    return READ_UNRESUMABLE;
}

static ReadOutcome check_on_job(Job *job, Err *err)
{
    bool is_complete = false;
    ReadOutcome outcome = poll_job(job, &is_complete, err);
    if (outcome != READ_DONE || is_complete)
        return outcome;
    return job->reader->spec->job_age > HOURS(LONGEST_JOB_HOURS) ? give_up_waiting(job, err)
                                                                 : reader_pause(job->reader, PAUSE_FOR_JOB);
}

static ReadOutcome wait_for_job(Job *job, Err *err)
{
    Millis started_at = clock_monotonic();
    ReadOutcome outcome = READ_DONE;
    for (bool is_complete = false; outcome == READ_DONE && !is_complete;) {
        if (!cancel_sleep(client_cancel(job->reader->client), bulk_poll_delay(clock_monotonic() - started_at))) {
            err_record(err, ERR_ORG, ORG_CANCELLED, "cancelled");
            return READ_FAILED;
        }
        if (clock_monotonic() - started_at > HOURS(LONGEST_JOB_HOURS))
            return give_up_waiting(job, err);
        outcome = poll_job(job, &is_complete, err);
    }
    return outcome;
}

static bool download(Job *job, size_t most_rows, int64_t *count, RestFailure *failure, Err *err)
{
    Buf path = {0};
    buf_printf(&path, "%s/results?maxRecords=%zu", job->cursor.path, most_rows);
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

/* Asks for fewer rows until a page comes whole. */
static ReadOutcome download_page(Job *job, int64_t *count, Err *err)
{
    Reader *reader = job->reader;
    BatchSize *size = &reader->memory->job_page;
    while (reader_may_call(reader, err)) {
        size_t rows = batch_size(size, MOST_ROWS_PER_PAGE);
        RestFailure failure;
        if (download(job, rows, count, &failure, err)) {
            reader_call_worked(reader, CALL_JOB_PAGE);
            batch_size_worked(size, MOST_ROWS_PER_PAGE);
            return READ_DONE;
        }
        LadderStep step = reader_step(reader, CALL_JOB_PAGE, &failure, err);
        if (step != LADDER_SMALLER_PAGES || rows <= FEWEST_ROWS_PER_PAGE)
            return take_step(job, step, explain_failed_call(&failure, err), err);
        batch_size_halve(size, rows);
        log_info("reading %s in Bulk pages of %zu rows, since one of %zu failed: %s", reader->spec->object,
                 batch_size(size, rows), rows, err->message);
        pager_rewind(&reader->pager);
    }
    return READ_FAILED;
}

/* Leaves the cursor without a locator after the last page. */
static ReadOutcome read_page(Job *job, Err *err)
{
    Reader *reader = job->reader;
    Http *http = client_http(reader->client);
    int64_t count = 0, announced = 0;
    ReadOutcome outcome = download_page(job, &count, err);
    if (outcome != READ_DONE)
        return outcome;
    if (str_to_int64(str_of(http_header(http, "Sforce-NumberOfRecords")), &announced) &&
        !check_count(job, "a page", count, announced, err))
        return READ_FAILED;

    job->cursor.rows += count;
    Str locator = str_trim(str_of(http_header(http, "Sforce-Locator")));
    if (locator.len == 0 || str_is(locator, "null")) {
        job->cursor.locator = NULL;
        return check_count(job, "the result", job->cursor.rows, job->total, err) ? READ_DONE : READ_UNRESUMABLE;
    }
    if (!is_visible_ascii(locator) || str_equal(locator, str_of(job->cursor.locator))) {
        err_record(err, ERR_ORG, ORG_PASSING, "a page of Bulk job %s names no usable next page", job_id(job));
        return READ_UNRESUMABLE;
    }
    job->cursor.locator = arena_text(&job->arena, locator);
    return pager_flush(&reader->pager, &job->cursor, err) ? READ_DONE : READ_FAILED;
}

static ReadOutcome read_pages(Job *job, Err *err)
{
    if (job->total >= 0)
        job->reader->pager.total = job->total;
    Millis turn_ends_at = job->reader->pause ? clock_monotonic() + LONGEST_TURN : TIME_NEVER;
    while (true) {
        ReadOutcome outcome = read_page(job, err);
        if (outcome != READ_DONE || !job->cursor.locator)
            return outcome;
        if (clock_monotonic() >= turn_ends_at)
            return reader_pause(job->reader, PAUSE_BETWEEN_PAGES);
    }
}

/* READ_DONE once there is a job that is complete. */
static ReadOutcome get_job(Job *job, Err *err)
{
    Reader *reader = job->reader;
    if (job->cursor.kind == CURSOR_BULK)
        return reader->pause ? check_on_job(job, err) : wait_for_job(job, err);
    if (reader->pause && reader->spec->may_not_make_job)
        return reader_pause(reader, PAUSE_FOR_JOB_PLACE);

    ReadOutcome outcome = create_job(job, err);
    if (outcome != READ_DONE)
        return outcome;
    return reader->pause ? reader_pause(reader, PAUSE_FOR_JOB) : wait_for_job(job, err);
}

ReadOutcome read_by_bulk(Reader *reader, const ReadCursor *cursor, Err *err)
{
    assert(reader->range.axis == RANGE_WHOLE);
    Job job = {.reader = reader, .cursor = *cursor};
    ReadOutcome outcome = get_job(&job, err);
    if (outcome == READ_DONE)
        outcome = read_pages(&job, err);
    if (outcome == READ_DONE)
        reader_call_worked(reader, CALL_JOB);
    if (outcome == READ_UNRESUMABLE || outcome == READ_CURSOR_DEAD)
        outcome = take_step(&job, reader_step(reader, CALL_JOB, &(RestFailure){0}, err), outcome, err);
    arena_free(&job.arena);
    return outcome;
}
