/* The writer's periodic chores. */
#include "engine/housekeeping.h"

#include <stdlib.h>

#include "engine/history/keeping.h"
#include "engine/privacy/erasure.h"
#include "engine/privacy/purge.h"
#include "engine/reads/read_log.h"
#include "engine/startup/stored_tables.h"
#include "state/deleted.h"
#include "state/repair.h"

#define HEARTBEAT_EVERY SECONDS(5)
#define TABLE_CHECK_EVERY SECONDS(10)
#define ERASURES_EVERY SECONDS(1)
#define EXPIRY_EVERY HOURS(1)
#define TOMBSTONES_KEPT DAYS(30)

struct Housekeeping {
    Loop *loop;
    Mirror *mirror;
    Millis heartbeat_at, table_check_at, erasures_at, purge_at, expiry_at; /* monotonic: when each is next due */
    int64_t repairs_queued;
};

Housekeeping *housekeeping_new(Loop *loop, Mirror *mirror)
{
    Housekeeping *housekeeping = xcalloc(1, sizeof *housekeeping);

    /* Start-up looks at the tables itself. */
    *housekeeping =
        (Housekeeping){.loop = loop, .mirror = mirror, .table_check_at = loop->now.monotonic + TABLE_CHECK_EVERY};
    return housekeeping;
}

void housekeeping_free(Housekeeping *housekeeping)
{
    free(housekeeping);
}

/* Whether the chore is due. If so, *at becomes the next time. */
static bool take_turn(Loop *loop, Millis *at, Millis every)
{
    if (!loop_is_due(loop, *at))
        return false;
    *at = loop->now.monotonic + every;
    return true;
}

static bool check_tables(Mirror *mirror, Err *err)
{
    for (size_t i = 0; i < mirror->object_count; i++)
        if (object_is_active(mirror->objects[i]) && !stored_tables_check_table(mirror, mirror->objects[i], err))
            return false;
    return true;
}

static bool forget_records(Housekeeping *housekeeping, Err *err)
{
    Loop *loop = housekeeping->loop;
    Mirror *mirror = housekeeping->mirror;
    Millis purge_every = time_later(SECONDS(1), time_earlier(EXPIRY_EVERY, mirror->options->soft_delete_keep));

    if (take_turn(loop, &housekeeping->erasures_at, ERASURES_EVERY) && !erasure_take_requests(mirror, err))
        return false;
    return !options_expire_flagged_rows(mirror->options) || !take_turn(loop, &housekeeping->purge_at, purge_every) ||
           (mirror_begin_prompt(mirror, err) && purge_expired_rows(mirror, err));
}

bool housekeeping_tick(Housekeeping *housekeeping, Err *err)
{
    Loop *loop = housekeeping->loop;
    Mirror *mirror = housekeeping->mirror;
    Sink *sink = mirror->sink;

    read_log_sum_up(mirror);
    if (take_turn(loop, &housekeeping->table_check_at, TABLE_CHECK_EVERY) && !check_tables(mirror, err))
        return false;
    if (!forget_records(housekeeping, err))
        return false;
    if (take_turn(loop, &housekeeping->expiry_at, EXPIRY_EVERY) &&
        !(mirror_begin_prompt(mirror, err) && tombstones_expire(sink, sink->commit_time - TOMBSTONES_KEPT, err) &&
          history_expire(mirror, err)))
        return false;
    /* Every commit stores the heartbeat, so it is enough to have one. */
    return !take_turn(loop, &housekeeping->heartbeat_at, HEARTBEAT_EVERY) ||
           (mirror_begin_prompt(mirror, err) && repairs_count(sink, &housekeeping->repairs_queued, err));
}

int64_t housekeeping_repairs_queued(const Housekeeping *housekeeping)
{
    return housekeeping->repairs_queued;
}
