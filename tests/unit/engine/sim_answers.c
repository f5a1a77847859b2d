/* How the simulated org answers the engine's requests. */
#include "sim.h"

#include <limits.h>
#include <stdlib.h>

#include "base/backoff.h"
#include "sim_settings.h"

void sim_job_end(SimJob *job)
{
    request_free(job->request);
    *job = (SimJob){0};
}

/* A cursor is the two ticks and the next record. One that is too old starts the read over. */
static void resume_read(const Sim *sim, SimJob *job)
{
    char *rest = NULL;
    long first_tick = strtol(job->request->read.cursor, &rest, 10);

    if (sim->tick - first_tick > SIM_REMEMBERED_TICKS / 2)
        return;
    job->first_tick = first_tick;
    job->last_tick = strtol(rest, &rest, 10);
    job->next_record = (int)strtol(rest, NULL, 10);
    job->due = job->last_tick;
}

static size_t other_calls_in_lane(const Sim *sim, Lane lane, uint64_t call)
{
    size_t count = 0;

    for (const SimJob *job = sim->jobs; job < sim->jobs + SIM_MAX_JOBS; job++) {
        bool is_another = job->request && job->request->lane == lane && job->call != call;

        for (const SimJob *earlier = sim->jobs; earlier < job; earlier++)
            is_another &= earlier->call != job->call;
        count += is_another;
    }
    return count;
}

static void start_one(Sim *sim, Request *request, uint64_t call, bool is_shared)
{
    SimJob *free_job = NULL;

    for (size_t i = 0; i < SIM_MAX_JOBS; i++)
        free_job = sim->jobs[i].request ? free_job : &sim->jobs[i];
    if (is_shared && (request->read.cursor || request->read.ids.count > 0))
        sim_fail(sim, "a read that has a cursor or ids shares a call");
    if (!free_job ||
        other_calls_in_lane(sim, request->lane, call) >= (request->lane == LANE_READS ? ENGINE_MAX_READS : 1)) {
        sim_fail(sim, "too many requests are under way in lane %d", request->lane);
        request_free(request);
        return;
    }

    long due = sim->tick + 1 + sim_random(sim, request->lane == LANE_URGENT ? 3 : sim->longest_read);
    *free_job = (SimJob){.request = request,
                         .first_tick = sim->tick,
                         .last_tick = due,
                         .due = due,
                         .call = call,
                         .is_shared = is_shared};
    if (request->kind == REQUEST_READ && sim->stale_read_ticks > 0) {
        free_job->last_tick = sim->tick;
        free_job->due = sim->tick + sim->stale_read_ticks;
    }
    free_job->is_refused = request->kind == REQUEST_SUBSCRIBE && sim->tick < sim->subscriptions_refused_until;
    free_job->hangs = request->lane == LANE_URGENT && sim->tick < sim->urgent_calls_hang_until;
    if (free_job->hangs)
        free_job->due = request->time_limit > 0 ? sim->tick + (long)(request->time_limit / sim->tick_length) : LONG_MAX;
    if (request->read.cursor && !text_equal(request->read.cursor, READ_CURSOR_START))
        resume_read(sim, free_job);
    sim->shared_reads += is_shared;
    if (is_shared)
        return;
    /* A whole read counts its rows first, and a describe brings the event schema too. */
    sim->api_calls += request->kind != REQUEST_SUBSCRIBE;
    sim->api_calls += request->kind == REQUEST_DESCRIBE ||
                      (request->kind == REQUEST_READ && request->read.from == TIME_NONE && !request->read.ids.count);
    sim->repair_requests += request->read.ids.count > 0;
}

void sim_job_start(Sim *sim, Request *request)
{
    uint64_t call = request->ticket;
    bool is_shared = request->companion != NULL;

    if (request->kind == REQUEST_CANCEL) {
        sim_disconnect(sim);
        request_free(request);
        return;
    }
    sim->api_calls += is_shared;
    while (request) {
        Request *companion = request->companion;

        request->companion = NULL;
        start_one(sim, request, call, is_shared);
        request = companion;
    }
}

static bool give(Sim *sim, const SimJob *job, Input input, Err *err)
{
    input.ticket = job->request->ticket;

    bool ok = engine_input(sim->engine, &input, sim_now(sim), err);
    describe_free(input.describe);
    return ok;
}

static bool end_with(Sim *sim, SimJob *job, Input input, Err *err)
{
    input.kind = INPUT_ENDED;

    bool ok = give(sim, job, input, err);
    sim_job_end(job);
    return ok;
}

static bool end_with_fault(Sim *sim, SimJob *job, OrgFault fault, Err *err)
{
    Err failure;

    if (job->is_shared)
        return end_with(sim, job, (Input){.pause = PAUSE_TO_GO_ALONE}, err);
    err_record(&failure, ERR_ORG, (int)fault, "fault %d of the org", (int)fault);
    return end_with(sim, job, (Input){.failure = &failure}, err);
}

static int index_of(const char *name, const char *const *names, int count)
{
    while (count-- > 0 && !text_equal(name, names[count]))
        continue;
    return count;
}

static bool is_selected(const ReadSpec *read, const SimRecord *record, const char *id)
{
    if ((record->life != SIM_LIVE && record->life != SIM_IN_BIN) || !sim_condition_holds(read->condition, record))
        return false;
    if (read->ids.count > 0)
        return strlist_has(read->ids, id);
    return read->from == TIME_NONE || record->stamp >= read->from - read->from % SECONDS(1);
}

static Value read_value(const SimState *state, const SimRecord *record, const ReadField *field, const char *id,
                        Arena *arena)
{
    int index = index_of(field->name, SIM_FIELD_NAMES, SIM_FIELD_COUNT);

    if (index >= 0)
        return value_convert(field->type, sim_value(state, (SimField)index, record->values[index], arena), arena);
    if (text_equal(field->name, "Id"))
        return value_of(str_of(id));
    return text_equal(field->name, "IsDeleted") ? value_bool(record->life == SIM_IN_BIN)
                                                : value_from_time(record->stamp, arena);
}

static bool asks_for_a_missing_field(const ReadSpec *read, const SimState *state)
{
    for (size_t i = 0; i < read->field_count; i++)
        if (text_equal(read->fields[i].name, SIM_FIELD_NAMES[SIM_EXTRA]) && !sim_state_shows(state, SIM_EXTRA))
            return true;
    return false;
}

/* A page of at most one record. A cursor is no snapshot, so the window's end does not keep later changes out. */
static bool give_page(Sim *sim, SimJob *job, Err *err)
{
    const ReadSpec *read = &job->request->read;
    int object = index_of(read->object, SIM_OBJECT_NAMES, SIM_MAX_OBJECTS);
    int index = job->next_record++;
    uint64_t noise = sim->seed + (uint64_t)(job->first_tick * 64 + object * 8L + index);
    long moment =
        job->first_tick + (long)((random_next(&noise) >> 16) % (uint64_t)(job->last_tick - job->first_tick + 1));
    const SimState *state = &sim->past[moment % SIM_REMEMBERED_TICKS];
    const SimRecord *record = &state->records[object][index];
    ReadPage page = {.total = -1, .may_repeat = job->may_repeat};

    if (object == 0 && sim->tick < sim->reads_refused_until)
        return end_with_fault(sim, job, sim->read_fault, err);
    if (object == 0 && sim->refuses_stamp && read->from != TIME_NONE)
        return end_with_fault(sim, job, ORG_BAD_STAMP, err);
    if (asks_for_a_missing_field(read, state))
        return end_with_fault(sim, job, ORG_BAD_FIELD, err);

    const char *id = sim_id(object, index, &page.arena);
    page.row_count = is_selected(read, record, id);
    page.values = arena_calloc(&page.arena, read->field_count, sizeof(Value));
    for (size_t i = 0; i < read->field_count; i++)
        page.values[i] = read_value(state, record, &read->fields[i], id, &page.arena);
    if (read->ids.count == 0 && index % 2 == 1)
        page.cursor = arena_printf(&page.arena, "%ld %ld %d", job->first_tick, job->last_tick, job->next_record);

    bool ok = give(sim, job, (Input){.kind = INPUT_PAGE, .page = &page}, err);
    arena_free(&page.arena);
    return ok;
}

/* As a read does for a smaller page or range, or, from the start, for another API. What it brings again is newer. */
static bool step_down(Sim *sim, SimJob *job, Err *err)
{
    ReadPage start = {.cursor = READ_CURSOR_START, .total = -1};

    job->first_tick = job->last_tick = sim->tick;
    job->next_record = sim_random(sim, job->next_record);
    if (job->next_record == 0 && sim_random(sim, 2) == 0)
        return give(sim, job, (Input){.kind = INPUT_PAGE, .page = &start}, err);
    job->may_repeat = true;
    return true;
}

/* As one does after a page that has brought a cursor. */
static bool gives_up_turn(Sim *sim, const SimJob *job)
{
    return job->request && job->request->lane == LANE_READS && job->request->read.ids.count == 0 &&
           job->next_record % 2 == 0 && !job->may_repeat && sim->pausing_in_100 > 0 &&
           sim_random(sim, 100) < sim->pausing_in_100;
}

static bool pause_read(Sim *sim, SimJob *job, Err *err)
{
    bool waits_for_job = !job->is_shared && sim_random(sim, 2) == 0;

    sim->pauses++;
    return end_with(sim, job, (Input){.pause = waits_for_job ? PAUSE_FOR_JOB : PAUSE_BETWEEN_PAGES}, err);
}

static bool answer_read(Sim *sim, SimJob *job, Err *err)
{
    if (sim->tick - job->first_tick >= SIM_REMEMBERED_TICKS)
        return end_with_fault(sim, job, ORG_PASSING, err);
    while (job->request && job->next_record < SIM_RECORDS) {
        if (!give_page(sim, job, err))
            return false;
        if (gives_up_turn(sim, job))
            return pause_read(sim, job, err);
        if (job->request && job->request->read.ids.count == 0 && sim->stepping_down_in_100 > 0 &&
            sim_random(sim, 100) < sim->stepping_down_in_100)
            return step_down(sim, job, err);
        if (sim->stale_read_ticks > 0)
            job->due = sim->tick + sim->stale_read_ticks;
        if (sim->stale_read_ticks > 0 || sim_random(sim, 4) == 0)
            return true;
    }
    return !job->request || end_with(sim, job, (Input){0}, err);
}

static bool give_reply(Sim *sim, SimJob *job, StreamReply *reply, Err *err)
{
    reply->org_time = sim_now(sim).org;
    job->heard = sim->tick;

    bool ok = give(sim, job, (Input){.kind = INPUT_REPLY, .reply = reply}, err);
    arena_free(&reply->arena);
    return ok;
}

static bool connect_stream(Sim *sim, SimJob *job, Err *err)
{
    const StreamStart *start = &job->request->start;
    const SimOrg *org = &sim->org;
    long after = start->kind == START_AFTER ? strtol(start->replay_id, NULL, 10) : org->last_replay_id;

    if (start->kind == START_EARLIEST)
        after = org->expired_through;
    if (after < org->expired_through)
        return end_with_fault(sim, job, ORG_BAD_POSITION, err);
    while (job->cursor < org->published && org->events[job->cursor].replay_id <= after)
        job->cursor++;
    job->connected = true;
    return give_reply(sim, job, &(StreamReply){.kind = REPLY_CONNECTED}, err);
}

static void note_overtaken(Sim *sim, const SimEvent *event, Arena *arena)
{
    const SimState *then = &sim->org.history[strtol(strstr(event->json, "key-") + strlen("key-"), NULL, 10)];

    for (int object = 0; object < sim->org.object_count; object++)
        for (int record = 0; record < SIM_RECORDS; record++)
            if (sim->org.state.records[object][record].unannounced_changes >
                then->records[object][record].unannounced_changes)
                sim->was_overtaken[object][record] |= strstr(event->json, sim_id(object, record, arena)) != NULL;
}

/* Pub/Sub pauses after a reply that used all the credit; CometD's replies follow each other at once. */
static bool give_events(Sim *sim, SimJob *job, Err *err)
{
    StreamReply reply = {.kind = REPLY_EVENTS};

    reply.events = arena_calloc(&reply.arena, (size_t)sim->credit, sizeof(Event));
    while (job->cursor < sim->org.published && reply.event_count < (size_t)sim->credit) {
        const SimEvent *event = &sim->org.events[job->cursor++];

        note_overtaken(sim, event, &reply.arena);
        reply.events[reply.event_count++] =
            (Event){.encoding = EVENT_JSON,
                    .payload = str_of(arena_printf(&reply.arena, "%s%d}}}", event->json, event->replay_id)),
                    .replay_id = arena_printf(&reply.arena, "%d", event->replay_id)};
    }
    reply.used_all_credit = sim->options.transport == TRANSPORT_PUBSUB && reply.event_count == (size_t)sim->credit;
    job->due = sim->tick + (reply.used_all_credit ? 1 + sim_random(sim, 4) : 0);
    return give_reply(sim, job, &reply, err);
}

/* A slow refusal follows an acceptance, as when Pub/Sub vouches for the channel and then turns Subscribe down. */
static bool refuse_subscription(Sim *sim, SimJob *job, Err *err)
{
    if (job->connected || sim->refusal_ticks == 0)
        return end_with_fault(sim, job, sim->refusal_fault, err);
    job->connected = true;
    job->due = sim->tick + sim->refusal_ticks;
    return give_reply(sim, job, &(StreamReply){.kind = REPLY_CONNECTED}, err);
}

static bool answer_subscription(Sim *sim, SimJob *job, Err *err)
{
    StreamReply idle = {.kind = REPLY_IDLE};

    if (job->ends)
        return end_with_fault(sim, job, ORG_PASSING, err);
    if (job->is_refused)
        return refuse_subscription(sim, job, err);
    if (sim->tick < sim->events_refused_until)
        return end_with_fault(sim, job, ORG_EVENT_LIMIT, err);
    if (!job->connected && !connect_stream(sim, job, err))
        return false;
    if (!job->request)
        return true;
    if (job->cursor < sim->org.published)
        return give_events(sim, job, err);
    if (sim->tick - job->heard < sim->keepalive_ticks)
        return true;
    if (sim->options.transport == TRANSPORT_PUBSUB)
        idle.position = arena_printf(&idle.arena, "%d", sim->org.last_replay_id);
    return give_reply(sim, job, &idle, err);
}

bool sim_answer(Sim *sim, SimJob *job, Err *err)
{
    const Request *request = job->request;

    if (sim->tick < job->due)
        return true;
    if (request->kind == REQUEST_SUBSCRIBE)
        return answer_subscription(sim, job, err);
    if (sim->tick < sim->calls_refused_until)
        return end_with_fault(sim, job, ORG_API_LIMIT, err);
    if (job->hangs || sim_random(sim, 100) < sim->failing_in_100)
        return end_with_fault(sim, job, ORG_PASSING, err);
    if (request->kind == REQUEST_READ)
        return answer_read(sim, job, err);
    if (request->kind == REQUEST_LIMITS)
        return end_with(sim, job, (Input){.event_limits.daily = {0, 25000}}, err);

    int object = index_of(request->read.object, SIM_OBJECT_NAMES, SIM_MAX_OBJECTS);
    const SimState *state = &sim->past[job->first_tick % SIM_REMEMBERED_TICKS];
    return end_with(sim, job, (Input){.describe = sim_describe(state, object)}, err);
}
