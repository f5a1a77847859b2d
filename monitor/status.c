/* Decides what in a mirror's bookkeeping is a problem and what a warning, and what to do about each. */
#include "monitor/status.h"

#include <assert.h>
#include <stdlib.h>

#include "base/text/count.h"
#include "monitor/status_retired.h"

/* Three of the writer's heartbeats. */
#define LONGEST_SILENCE SECONDS(30)
/* Three of Pub/Sub's keepalives, and a little more. */
#define LONGEST_USUAL_LAG MINUTES(15)

enum { PARTIAL_NAMED_AT_MOST = 20 };

void diagnostics_add(Diagnostics *diagnostics, Diagnostic diagnostic)
{
    assert(diagnostic.code && diagnostic.message);
    diagnostics->items = xgrow(diagnostics->items, &diagnostics->capacity, diagnostics->count + 1, sizeof diagnostic);
    diagnostics->items[diagnostics->count++] = diagnostic;
}

static const char *duration_text(Status *status, Millis duration)
{
    char text[TIME_TEXT_SIZE];
    return arena_strdup(&status->arena, duration_format(time_later(duration, 0), text));
}

static const char *counted(Status *status, int64_t count, const char *noun)
{
    char text[COUNT_TEXT_SIZE];
    return arena_printf(&status->arena, "%s %s%s", count_format(count, text), noun, plural(count));
}

static const char *reason_or_none(const char *reason)
{
    return reason ? reason : "no reason was recorded";
}

static bool is_alive(const Checkpoint *checkpoint, Millis now)
{
    return checkpoint->exists && checkpoint->state != RUN_STOPPED && checkpoint->state != RUN_FAILED &&
           checkpoint->heartbeat_at >= now - LONGEST_SILENCE;
}

static Millis largest_lag(const MirrorReport *report, const Checkpoint *checkpoint, Millis now)
{
    if (report->object_count == 0 && checkpoint->exists && checkpoint->synced_until != TIME_NONE)
        return time_later(now - checkpoint->synced_until, 0);
    Millis lag = TIME_NONE;
    for (size_t i = 0; i < report->object_count; i++)
        lag = time_later(lag, object_lag(&report->objects[i], now));
    return lag;
}

static void judge_blocked_writer(Status *status)
{
    diagnostics_add(
        status->writer_alive ? &status->warnings : &status->problems,
        (Diagnostic){"writer_blocked", NULL,
                     arena_printf(&status->arena, "The writer is blocked by %s", status->report->condition.blocker),
                     "End that transaction, and the writer goes on. On PostgreSQL: SELECT pg_terminate_backend(PID)."});
}

/* A writer that cannot write cannot say so either, so only the target's condition tells it from one that is gone. */
static void judge_silent_writer(Status *status)
{
    const TargetCondition *condition = &status->report->condition;
    const char *silence = duration_text(status, status->now - status->checkpoint->heartbeat_at);
    Arena *arena = &status->arena;
    if (condition->unwritable)
        diagnostics_add(
            &status->problems,
            (Diagnostic){"cannot_write", NULL,
                         arena_printf(arena, "The writer fell silent %s ago, and may be unable to write: %s", silence,
                                      condition->unwritable),
                         "Make the target writable. A running `follow` goes on within seconds."});
    else if (condition->has_writer)
        diagnostics_add(
            &status->warnings,
            (Diagnostic){
                "writer_silent", NULL,
                arena_printf(arena,
                             "The writer is running, but has committed nothing for %s: it may be unable to write",
                             silence),
                "See its log. Look for a full disk, a read-only database, or one long statement."});
    else
        diagnostics_add(
            &status->warnings,
            (Diagnostic){
                "no_writer", NULL,
                arena_printf(arena, "No writer is running: the last fell silent %s ago, without stopping", silence),
                "Start `sfmirror follow`. If it is running, it may be unable to write or to connect: see its log."});
}

static void judge_writer(Status *status)
{
    const Checkpoint *checkpoint = status->checkpoint;
    if (status->report->condition.blocker)
        judge_blocked_writer(status);
    else if (status->writer_alive || checkpoint->state == RUN_FAILED)
        return;
    else if (checkpoint->exists && checkpoint->state != RUN_STOPPED && checkpoint->heartbeat_at != TIME_NONE)
        judge_silent_writer(status);
    else
        diagnostics_add(&status->warnings,
                        (Diagnostic){"no_writer", NULL, "No writer is running, so the mirror is not being updated",
                                     "Start `sfmirror follow`, or run `sfmirror backfill` on a schedule."});
}

static void judge_run(Status *status)
{
    const Checkpoint *checkpoint = status->checkpoint;
    Arena *arena = &status->arena;
    const char *reason = checkpoint->last_error;
    if (!checkpoint->exists)
        return;
    if (checkpoint->state == RUN_FAILED) {
        diagnostics_add(&status->problems,
                        (Diagnostic){"failed", NULL,
                                     arena_printf(arena, "The last run failed: %s", reason_or_none(reason)),
                                     "Fix the cause and run it again: it goes on from the last commit."});
    } else if (checkpoint->state == RUN_PAUSED) {
        diagnostics_add(&status->warnings,
                        (Diagnostic){"paused", NULL,
                                     arena_printf(arena, "The run is paused: %s", reason_or_none(reason)),
                                     "It resumes by itself. If an allowance is the cause, lower api_reserve or "
                                     "have the allowance raised."});
    } else if (checkpoint->state == RUN_POLLING) {
        diagnostics_add(
            &status->warnings,
            (Diagnostic){
                "polling", NULL,
                arena_printf(arena, "Objects are polled, not streamed: %s", reason ? reason : "none is on the channel"),
                "Changes arrive every poll_every. After a spent allowance, streaming resumes by itself; "
                "`sfmirror enable OBJECT` puts an object on the channel."});
    } else if (reason) {
        const char *age =
            checkpoint->error_at == TIME_NONE ? "some time" : duration_text(status, status->now - checkpoint->error_at);
        diagnostics_add(&status->warnings,
                        (Diagnostic){"last_error", NULL,
                                     arena_printf(arena, "An error occurred %s ago: %s", age, reason),
                                     "Passing faults are tried again. If it recurs, run `sfmirror check`."});
    }
}

static void judge_lag(Status *status, Millis max_lag)
{
    const MirrorReport *report = status->report;
    const char *slowest = NULL, *unknown = NULL;
    for (size_t i = 0; i < report->object_count; i++) {
        const ObjectRecord *object = &report->objects[i];
        Millis lag = object_lag(object, status->now);
        if (lag == TIME_NONE && object->state != OBJECT_RETIRED && !unknown)
            unknown = object->table->object;
        if (lag == status->lag && !slowest)
            slowest = object->table->object;
    }
    const char *hint = status->writer_alive ? "See the writer's log for what it is doing or waiting for."
                                            : "Start `sfmirror follow`, or run `sfmirror backfill`.";
    if (status->lag > max_lag)
        diagnostics_add(&status->problems,
                        (Diagnostic){"lag", slowest,
                                     arena_printf(&status->arena, "The lag is %s, over the %s of --max-lag",
                                                  duration_text(status, status->lag), duration_text(status, max_lag)),
                                     hint});
    else if (unknown || status->lag == TIME_NONE)
        diagnostics_add(&status->problems,
                        (Diagnostic){"lag_unknown", unknown,
                                     arena_printf(&status->arena, "The lag is unknown: %s has not been in step yet",
                                                  unknown ? unknown : "the mirror"),
                                     hint});
}

/* Goes by the outcome alone, so that it also shows what no other diagnostic explains. */
static void judge_progress(Status *status)
{
    const MirrorReport *report = status->report;
    const char *slowest = NULL;
    Millis longest = LONGEST_USUAL_LAG;
    int64_t count = 0;
    for (size_t i = 0; is_alive(&report->org, status->now) && i < report->object_count; i++) {
        const ObjectRecord *object = &report->objects[i];
        Millis lag = object->state == OBJECT_FAILED ? TIME_NONE : object_lag(object, status->now);
        count += lag > LONGEST_USUAL_LAG;
        if (lag > longest) {
            longest = lag;
            slowest = object->table->object;
        }
    }
    if (!slowest)
        return;
    const char *others =
        count > 1 ? arena_printf(&status->arena, ", the slowest of %s that lag", counted(status, count, "object")) : "";
    diagnostics_add(&status->warnings,
                    (Diagnostic){"behind", slowest,
                                 arena_printf(&status->arena, "A writer is running, but %s is %s behind%s", slowest,
                                              duration_text(status, longest), others),
                                 "A backlog or a long read passes. If the lag keeps growing, see the writer's log, "
                                 "and run `sfmirror check`."});
}

static void judge_object(Status *status, const ObjectRecord *object)
{
    Arena *arena = &status->arena;
    const char *name = object->table->object;
    if (object->state == OBJECT_RETIRED)
        return;
    if (object->state == OBJECT_FAILED)
        diagnostics_add(&status->problems,
                        (Diagnostic){"object_failed", name,
                                     arena_printf(arena, "%s has failed: %s", name, reason_or_none(object->last_error)),
                                     arena_printf(arena, "Fix the cause, then run `sfmirror backfill %s`.", name)});
    else if (object->last_error)
        diagnostics_add(&status->warnings,
                        (Diagnostic){"object_error", name, arena_printf(arena, "%s: %s", name, object->last_error),
                                     "It is tried again. If this lasts, run `sfmirror check`."});
    if (object->blocked_by)
        diagnostics_add(
            &status->warnings,
            (Diagnostic){"blocked", name,
                         arena_printf(arena, "A schema change to %s is waiting: %s", name, object->blocked_by),
                         "End what blocks it. The change is tried again, and other fields stay current."});
    if (object->unheard >= UNHEARD_WARNING)
        diagnostics_add(
            &status->warnings,
            (Diagnostic){"unheard", name,
                         arena_printf(arena, "The stream seems deaf to %s: audits found %s that no event announced",
                                      name, counted(status, object->unheard, "change")),
                         "Run `sfmirror check`: the object may have left the channel, or the user lost View All."});
}

/* One warning for them all, since `apply` and --no-backfill leave every object so. */
static void judge_partial(Status *status)
{
    Buf names = {0};
    const char *last = NULL;
    size_t count = 0;
    for (size_t i = 0; i < status->report->object_count; i++) {
        if (status->report->objects[i].state == OBJECT_PARTIAL) {
            last = status->report->objects[i].table->object;
            if (count++ < PARTIAL_NAMED_AT_MOST)
                buf_printf(&names, "%s%s", names.len ? ", " : "", last);
        }
    }
    if (count > PARTIAL_NAMED_AT_MOST)
        buf_printf(&names, " and %zu more", count - PARTIAL_NAMED_AT_MOST);
    if (count > 0)
        diagnostics_add(&status->warnings,
                        (Diagnostic){"partial", count == 1 ? last : NULL,
                                     arena_printf(&status->arena,
                                                  "%s %s partial: never loaded, so holding only what events brought",
                                                  buf_text(&names), count == 1 ? "is" : "are"),
                                     "Run `sfmirror backfill` to load the rest."});
    buf_free(&names);
}

static void judge_rejections(Status *status, const RejectionGroup *group)
{
    Arena *arena = &status->arena;
    const char *message = arena_printf(arena, "%s of %s%s: %s", counted(status, group->count, "unresolved rejection"),
                                       group->object ? group->object : "an unknown object",
                                       group->count > 1 ? ", such as" : "", group->reason);
    const char *hint =
        arena_printf(arena, "See _sfmirror_rejected. Fix the cause, then run `sfmirror backfill --full%s%s`.",
                     group->object ? " " : "", group->object ? group->object : "");
    diagnostics_add(&status->problems, (Diagnostic){"rejected", group->object, message, hint});
}

static void judge_old_column(Status *status, const OldColumnUse *use)
{
    Buf message = {0};
    buf_printf(&message, "%s.%s changed type, and its old column %s.%s, which is no longer updated, is used by ",
               use->object, use->field, use->table_name, use->column_name);
    for (size_t i = 0; i < use->dependents.count; i++)
        buf_printf(&message, "%s%s", i ? ", " : "", use->dependents.items[i]);
    diagnostics_add(
        &status->problems,
        (Diagnostic){
            "old_column", use->object, arena_strdup(&status->arena, buf_text(&message)),
            arena_printf(&status->arena, "Drop or revoke each, and make it again on the column %s.", use->successor)});
    buf_free(&message);
}

static void judge_notice(Status *status, const Notice *notice)
{
    diagnostics_add(notice->severity == SEVERITY_PROBLEM ? &status->problems : &status->warnings,
                    (Diagnostic){notice->code, notice->object, notice->message, notice->hint});
}

static void judge_lake(Status *status, const LakeRecord *lake)
{
    if (lake->last_error)
        diagnostics_add(
            &status->warnings,
            (Diagnostic){
                "lake_failed", NULL,
                arena_printf(&status->arena, "The last publish to %s failed: %s", lake->lake, lake->last_error),
                "Run `sfmirror publish`, which says how to fix it. If that lake is no longer used, delete its "
                "row from _sfmirror_lake."});
}

static void judge_leftovers(Status *status)
{
    const MirrorReport *report = status->report;
    Arena *arena = &status->arena;
    if (report->repairs_queued > 0)
        diagnostics_add(
            &status->warnings,
            (Diagnostic){
                "repairs_queued", NULL,
                arena_printf(arena, "%s may be out of date until read from the org",
                             counted(status, report->repairs_queued, "row")),
                "`sfmirror follow` and `sfmirror backfill` work off these repairs; _sfmirror_repair lists them."});
    if (status->checkpoint->splits > 0)
        diagnostics_add(&status->warnings,
                        (Diagnostic){"splits", NULL,
                                     arena_printf(arena, "%s became visible in parts, because events came late",
                                                  counted(status, status->checkpoint->splits, "transaction")),
                                     "Nothing was lost. If the count keeps growing, raise settle."});
    if (status->checkpoint != &report->apply && report->apply.exists && report->apply.state == RUN_FAILED)
        diagnostics_add(&status->warnings, (Diagnostic){"apply_failed", NULL,
                                                        arena_printf(arena, "The last apply failed: %s",
                                                                     reason_or_none(report->apply.last_error)),
                                                        "Fix the cause, and apply the file again."});
}

Status status_judge(const MirrorReport *report, const char *target, Millis now, Millis max_lag)
{
    Status status = {.report = report, .target = target, .now = now};
    status.checkpoint = report->org.exists || !report->apply.exists ? &report->org : &report->apply;
    status.lag = largest_lag(report, status.checkpoint, now);
    status.writer_alive = is_alive(&report->org, now) || is_alive(&report->apply, now);

    judge_writer(&status);
    judge_run(&status);
    if (status.lag <= max_lag)
        judge_progress(&status);
    if (max_lag != TIME_NEVER)
        judge_lag(&status, max_lag);
    for (size_t i = 0; i < report->object_count; i++)
        judge_object(&status, &report->objects[i]);
    judge_partial(&status);
    for (size_t i = 0; i < report->rejection_group_count; i++)
        judge_rejections(&status, &report->rejections[i]);
    for (size_t i = 0; i < report->old_column_count; i++)
        judge_old_column(&status, &report->old_columns[i]);
    for (size_t i = 0; i < report->retired_count; i++)
        diagnostics_add(&status.warnings, status_retired_diagnostic(&report->retired[i], &status.arena));
    for (size_t i = 0; i < report->notice_count; i++)
        judge_notice(&status, &report->notices[i]);
    for (size_t i = 0; i < report->lake_count; i++)
        judge_lake(&status, &report->lakes[i]);
    judge_leftovers(&status);
    return status;
}

void status_free(Status *status)
{
    free(status->problems.items);
    free(status->warnings.items);
    arena_free(&status->arena);
}
