/* A round reads every table's head, then takes the snapshot, then visits each table, and at last cleans up. When
 * someone overtakes it, another round starts from new heads and a new snapshot. */
#include "lake/publish.h"

#include <stdlib.h>

#include "base/backoff.h"
#include "base/log.h"
#include "lake/compare.h"
#include "lake/delta/vacuum.h"
#include "sinks/open.h"
#include "state/lake.h"

enum { MOST_ROUNDS = 20, FIRST_WAIT = 20, LONGEST_WAIT = 2000 };

typedef enum { TASK_PUBLISH, TASK_COMPARE } Task;

typedef struct {
    Task task;
    Store *store;
    const PublishOptions *options;
    PublishReport *report;
    Millis snapshot_at;

    Sink *sink;
    Source before, source; /* outside the snapshot, and in it */
    DeltaTable *tables;    /* one for each of `before` */
} Round;

static Sink *open_mirror(const PublishOptions *options, Err *err)
{
    Sink *sink = sink_open(&options->sink, SINK_READER, err);

    if (!sink || sink->has_mirror)
        return sink;
    sink_close(sink);
    err_record(err, ERR_TARGET, SINK_PASSING, "the target holds no mirror to publish");
    err_record_hint(err, "check the target and db_schema settings, or make one with sfmirror follow or backfill");
    return NULL;
}

/* Takes a failure that concerns one table only into the report. */
static bool set_aside(Round *round, size_t at, const Err *err)
{
    if (!lake_fault_is(err, LAKE_BAD_TABLE))
        return false;
    Err *copy = arena_alloc(&round->report->arena, sizeof *copy);
    *copy = *err;
    err_record_context(copy, "%s", round->tables[at].name);
    round->report->tables[at].failure = copy;
    return true;
}

/* What an earlier round committed still counts. */
static void start_report(Round *round)
{
    PublishReport *report = round->report;
    TableOutcome *outcomes = arena_calloc(&report->arena, round->before.count, sizeof *outcomes);

    for (size_t at = 0; at < round->before.count; at++) {
        outcomes[at].table = arena_strdup(&report->arena, round->before.tables[at].name);
        outcomes[at].version = NO_VERSION_YET;
        for (size_t i = 0; i < report->count; i++)
            if (text_equal(report->tables[i].table, outcomes[at].table))
                outcomes[at].bytes_written = report->tables[i].bytes_written;
    }
    report->tables = outcomes;
    report->count = round->before.count;
}

static bool read_head(Round *round, size_t at, Err *err)
{
    DeltaTable *table = &round->tables[at];

    if (!delta_table_read(table, err))
        return false;
    round->report->tables[at].version = table->head;
    round->report->tables[at].rows = table->manifest ? manifest_rows(table->manifest) : 0;
    return true;
}

static bool read_heads(Round *round, Err *err)
{
    if (!source_load(round->sink, round->options->objects, &round->before, err))
        return false;
    start_report(round);
    round->tables = xcalloc(round->before.count + 1, sizeof(DeltaTable));
    for (size_t at = 0; at < round->before.count; at++) {
        round->tables[at] = (DeltaTable){.store = round->store, .name = round->before.tables[at].name};
        if (!read_head(round, at, err) && !set_aside(round, at, err))
            return false;
    }
    return true;
}

static bool take_snapshot(Round *round, Err *err)
{
    round->snapshot_at = clock_wall();
    if (!sink_begin(round->sink, err) || !source_load(round->sink, round->options->objects, &round->source, err))
        return false;
    bool same = round->source.count == round->before.count;
    for (size_t at = 0; same && at < round->source.count; at++)
        same = text_equal(round->source.tables[at].name, round->before.tables[at].name);
    return same || lake_fail(err, LAKE_OVERTAKEN, "the mirror's list of tables changed while it was read");
}

/* A commit can also succeed where a clean-up has removed a newer publisher's entry of that number, and then counts for
 * nothing. So it is trusted only while it is the head. */
static bool publish_table(Round *round, size_t at, const Scan *scan, Err *err)
{
    DeltaTable *table = &round->tables[at];
    TableOutcome *outcome = &round->report->tables[at];
    UpdateOptions options = round->options->update;
    int64_t version = table->head + 1, bytes;

    options.full = options.full && outcome->bytes_written == 0;
    if (!update_table(scan, round->source.mirror, table, &options, &bytes, err))
        return false;
    if (bytes == 0)
        return true;
    if (!read_head(round, at, err))
        return false;
    if (table->head != version)
        return lake_fail(err, LAKE_OVERTAKEN, "someone else has committed since");
    outcome->bytes_written += bytes;
    return true;
}

static bool visit_table(Round *round, size_t at, Err *err)
{
    Scan scan = {round->sink, &round->source.tables[at], round->options->sink.cancel};
    PublishReport *report = round->report;

    if (!source_hold(round->sink, scan.table, err))
        return false;
    bool ok = round->task == TASK_PUBLISH ? publish_table(round, at, &scan, err)
                                          : compare_table(&scan, round->source.mirror, &round->tables[at],
                                                          &report->arena, &report->tables[at].differences, err);
    return (ok || set_aside(round, at, err)) && source_release(round->sink, err);
}

static bool clean_up(Round *round, size_t at, Err *err)
{
    return vacuum_table(&round->tables[at], round->options->keep, clock_wall(), err) || set_aside(round, at, err);
}

/* A table that is overtaken does not hold up the rest, and one that was committed is cleaned up whatever follows. */
static bool visit_tables(Round *round, Err *err)
{
    Err failure = {0};
    bool *is_done = arena_calloc(&round->source.arena, round->source.count, sizeof *is_done);

    for (size_t at = 0; at < round->source.count; at++) {
        if (round->report->tables[at].failure)
            continue;
        is_done[at] = visit_table(round, at, err);
        if (is_done[at])
            continue;
        failure = *err;
        err_record_context(&failure, "%s", round->tables[at].name);
        if (!lake_fault_is(err, LAKE_OVERTAKEN) || !source_release(round->sink, err))
            break;
    }
    sink_rollback(round->sink);

    bool ok = true;
    for (size_t at = 0; ok && round->task == TASK_PUBLISH && at < round->source.count; at++)
        if (is_done[at] && !round->report->tables[at].failure)
            ok = clean_up(round, at, err);
    if (failure.kind != ERR_NONE)
        *err = failure;
    return ok && failure.kind == ERR_NONE;
}

static bool run_round(Round *round, Err *err)
{
    round->sink = open_mirror(round->options, err);
    bool ok = round->sink && read_heads(round, err) && take_snapshot(round, err) && visit_tables(round, err);

    for (size_t at = 0; round->tables && at < round->before.count; at++)
        delta_table_free(&round->tables[at]);
    free(round->tables);
    round->tables = NULL;
    source_free(&round->before);
    source_free(&round->source);
    sink_close(round->sink);
    return ok;
}

static bool run_rounds(Round *round, Err *err)
{
    uint64_t random;

    store_random((unsigned char *)&random, sizeof random);
    *round->report = (PublishReport){0};
    for (unsigned rounds = 1; !run_round(round, err); rounds++) {
        if (!lake_fault_is(err, LAKE_OVERTAKEN) && !err_is(err, ERR_TARGET, SINK_CHANGED))
            return false;
        if (rounds == MOST_ROUNDS)
            return err_hint(err, "this happened %d times in a row: one publisher is enough for a lake", MOST_ROUNDS);
        log_info("starting again: %s", err->message);
        if (!cancel_sleep(round->options->sink.cancel, backoff_delay(rounds, FIRST_WAIT, LONGEST_WAIT, &random)))
            return false;
    }
    return true;
}

/* Only `status` and the metrics read it, so a mirror that we may not write to is no failure. */
static void leave_note(const Round *round, const Err *failure)
{
    Err err = {0};
    Sink *sink = sink_open(&round->options->sink, SINK_GUEST, &err);
    LakeRecord record = {.lake = round->store->location,
                         .snapshot_at = failure ? TIME_NONE : round->snapshot_at,
                         .last_error = failure ? failure->message : NULL};

    if (!sink || !lake_record_save(sink, &record, &err))
        log_debug("`status` will not know of this publish: %s", err.message);
    sink_close(sink);
}

bool lake_publish(Store *store, const PublishOptions *options, PublishReport *report, Err *err)
{
    Round round = {.task = TASK_PUBLISH, .store = store, .options = options, .report = report};
    bool ok = run_rounds(&round, err);

    if (ok || (err->kind == ERR_TARGET && !cancel_raised(options->sink.cancel)))
        leave_note(&round, ok ? publish_report_failure(report) : err);
    return ok;
}

bool lake_compare(Store *store, const PublishOptions *options, PublishReport *report, Err *err)
{
    return run_rounds(&(Round){.task = TASK_COMPARE, .store = store, .options = options, .report = report}, err);
}

const Err *publish_report_failure(const PublishReport *report)
{
    for (size_t at = 0; at < report->count; at++)
        if (report->tables[at].failure)
            return report->tables[at].failure;
    return NULL;
}

void publish_report_free(PublishReport *report)
{
    arena_free(&report->arena);
    *report = (PublishReport){0};
}

bool lake_list_tables(const PublishOptions *options, Source *out, Err *err)
{
    Sink *sink = open_mirror(options, err);

    *out = (Source){0};
    bool ok = sink && source_load(sink, options->objects, out, err);
    sink_close(sink);
    return ok;
}
