/* Polls in place of the stream. The replay id is kept at first, so that a short outage ends in a replay. */
#include "engine/stream/outage.h"

#include <stdlib.h>

#include "engine/reads/tasks.h"

static const char NOTICE[] = "stream_refused";

/* So many subscriptions in a row that deliver nothing, which take about half a minute, are an outage. */
enum { OUTAGE_AFTER = 5 };

/* Under a replay id each poll reads all that has changed since the last audit, so each is larger than the last. */
enum { POLLS_UNDER_A_POSITION = 12 };

/* A fault that may pass may be this machine's own network, and then the replay is worth keeping while there is one. */
#define RETENTION HOURS(72)

/* Until it ends, an outage only moves down this list. */
typedef enum {
    OUTAGE_NONE,
    OUTAGE_FAILING, /* by faults that may pass */
    OUTAGE_REFUSED, /* for a reason that someone must mend */
} OutageKind;

struct Outage {
    Loop *loop;
    Mirror *mirror;
    OutageKind kind;
    unsigned fruitless; /* subscriptions in a row that failed before any events or keepalive */
    Millis longest_fruitless;
    Millis since, poll_at; /* monotonic; unset for OUTAGE_NONE */
};

Outage *outage_new(Loop *loop, Mirror *mirror)
{
    Outage *outage = xcalloc(1, sizeof *outage);

    outage->loop = loop;
    outage->mirror = mirror;
    outage_end(outage);
    return outage;
}

void outage_free(Outage *outage)
{
    free(outage);
}

void outage_count(Outage *outage, Millis lifetime)
{
    outage->fruitless++;
    outage->longest_fruitless = time_later(outage->longest_fruitless, lifetime);
}

Millis outage_longest_fruitless(const Outage *outage)
{
    return outage->longest_fruitless;
}

void outage_note_failure(Outage *outage, const Err *failure)
{
    OutageKind kind = fault_is_lasting((OrgFault)failure->fault) ? OUTAGE_REFUSED : OUTAGE_FAILING;
    Millis now = outage->loop->now.monotonic;
    Err told = *failure;

    if (kind == OUTAGE_FAILING && outage->fruitless < OUTAGE_AFTER)
        return;
    if (kind > outage->kind) {
        outage->kind = kind;
        outage->since = now;
        outage->poll_at = kind == OUTAGE_REFUSED ? now : now + outage->loop->options->poll_every;
    }
    outage->mirror->news = *failure;
    err_record_context(&told, "The subscription %s, so objects are polled while it is tried again",
                       kind == OUTAGE_REFUSED ? "is refused" : "keeps failing");
    notices_raise(outage->mirror->notices, (Notice){.code = NOTICE,
                                                    .severity = SEVERITY_PROBLEM,
                                                    .message = told.message,
                                                    .hint = *told.hint ? told.hint : "run `sfmirror check`"});
}

void outage_end(Outage *outage)
{
    *outage = (Outage){.loop = outage->loop, .mirror = outage->mirror};
    notices_clear(outage->mirror->notices, NOTICE, NULL);
}

bool outage_is_on(const Outage *outage)
{
    return outage->kind != OUTAGE_NONE;
}

bool outage_outlasts_position(const Outage *outage)
{
    Loop *loop = outage->loop;
    Millis patience = outage->kind == OUTAGE_REFUSED ? POLLS_UNDER_A_POSITION * loop->options->poll_every : RETENTION;

    return outage_is_on(outage) && loop_is_due(loop, outage->since + patience);
}

bool outage_tick(Outage *outage, Err *err)
{
    Loop *loop = outage->loop;
    Mirror *mirror = outage->mirror;

    if (!outage_is_on(outage) || !loop_is_due(loop, outage->poll_at))
        return true;
    outage->poll_at = loop->now.monotonic + loop->options->poll_every;
    for (size_t i = 0; i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];

        /* The schedule polls what no replay id covers. */
        if (!object_is_active(object) || !object_is_covered(mirror, object) || object->record.loaded_at == TIME_NONE)
            continue;
        if (!mirror_begin_prompt(mirror, err) || !tasks_add(mirror, object, READ_POLL, err))
            return false;
    }
    return true;
}
