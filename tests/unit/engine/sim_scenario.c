/* Each seed draws its own few kinds of trouble, so that rare pairs of them meet often. */
#include "sim_scenario.h"

#include "base/log.h"
#include "sim_history.h"
#include "sim_privacy.h"
#include "sim_settings.h"

typedef enum {
    ACT_CRASH,
    ACT_SINK_FAILURE,
    ACT_DISCONNECT,
    ACT_STALL,
    ACT_FORMULA,
    ACT_ATOMIC_COUNT,
    ACT_REPEAT_EVENT = ACT_ATOMIC_COUNT,
    ACT_OUTAGE,
    ACT_EXPIRE,
    ACT_MIGRATE,
    ACT_CHANGE_SCHEMA,
    ACT_SPEND_EVENTS,
    ACT_SPEND_CALLS,
    ACT_REFUSE_SUBSCRIPTIONS,
    ACT_REFUSE_READS,
    ACT_HANG_CALLS,
    ACT_SWITCH_TRANSPORT,
    ACT_BACKFILL,
    ACT_ERASE,
    ACT_RELOAD,
    ACT_ANNOUNCED_COUNT,
    ACT_HIDE_FIELD = ACT_ANNOUNCED_COUNT,
    ACT_REPLACE_FIELD,
    ACT_SWALLOW_WRITES,
    ACT_REFUSE_STAMP,
    ACT_COUNT,
} Act;

enum { WARM_UP_TICKS = 20, LAST_TICK = 3000 };

typedef struct {
    Sim *sim;
    StoryKind kind;
    unsigned acts, flaws; /* a bit for each that this story has */
    int records_in_play;
    bool fails_sink;
    bool needs_audits; /* something has changed that no event tells of */

    bool checks_prefix;
    size_t shown_history; /* the state that the last commit showed */
    bool was_live[SIM_MAX_OBJECTS][SIM_RECORDS], was_removed[SIM_MAX_OBJECTS][SIM_RECORDS];
} Story;

static void check_prefix(Story *story, const SimMirror *mirror, Arena *arena)
{
    const SimOrg *org = &story->sim->org;
    size_t shown = story->shown_history;

    while (shown < org->history_count &&
           sim_mirror_differs(story->sim, mirror, &org->history[shown], SIM_LONG_TEXT, arena))
        shown++;
    if (shown == org->history_count)
        sim_fail(story->sim, "a commit showed a torn transaction, or went back in time");
    else
        story->shown_history = shown;
}

static void check_commit(void *context)
{
    Story *story = context;
    Sim *sim = story->sim;
    Arena arena = {0};
    SimMirror mirror;
    bool is_readable = sim_mirror_read(sim, SIM_LONG_TEXT, &arena, &mirror);

    for (int object = 0; is_readable && object < sim->org.object_count; object++) {
        for (int record = 0; record < SIM_RECORDS; record++) {
            bool is_live = mirror.live[object][record];
            bool may_have_left = sim->was_filtered[object] && sim->org.state.records[object][record].life == SIM_LIVE;

            if (is_live && story->was_removed[object][record] && !sim->org.ever_undeleted[object][record])
                sim_fail(sim, "%s was revived", sim_id(object, record, &arena));
            story->was_removed[object][record] |=
                story->was_live[object][record] && !is_live && !mirror.erased[object][record] && !may_have_left;
            story->was_live[object][record] = is_live;
        }
    }
    if (is_readable) {
        sim_privacy_check(sim);
        sim_settings_check_stored(sim, &mirror, &arena);
    }
    /* A stream that stays away for long gives way to polls, which know no transactions. */
    if (story->checks_prefix && sim_count(sim, "SELECT state = 'polling' FROM _sfmirror_checkpoint") > 0)
        story->checks_prefix = false;
    if (is_readable && story->checks_prefix)
        check_prefix(story, &mirror, &arena);
    arena_free(&arena);
}

/* One of the numbers whose bit is set, or -1. */
static int pick(Sim *sim, unsigned bits, int count)
{
    for (int tries = 0; bits != 0 && tries < 100; tries++) {
        int choice = sim_random(sim, count);
        if (bits & (1U << choice))
            return choice;
    }
    return -1;
}

static void commit_random_transaction(Story *story)
{
    static const SimOpKind KINDS[] = {SIM_SET, SIM_SET, SIM_SET,     SIM_SET,    SIM_SET,
                                      SIM_SET, SIM_SET, SIM_SET_ALL, SIM_DELETE, SIM_DELETE};
    Sim *sim = story->sim;
    SimTransaction transaction = {.op_count = 1 + sim_random(sim, SIM_MAX_OPS)};

    transaction.flaw = sim_random(sim, 2) == 0 ? (SimFlaw)pick(sim, story->flaws | 1U, SIM_FLAW_COUNT) : SIM_SOUND;
    transaction.splits_merged = sim_random(sim, 2) == 0;
    transaction.backdating = SECONDS(sim_random(sim, 3));
    transaction.publish_lag = sim->tick_length * sim_random(sim, 4);
    for (int i = 0; i < transaction.op_count; i++) {
        SimOp *op = &transaction.ops[i];
        int place = sim_random(sim, story->records_in_play);

        op->kind = sim_random(sim, 25) == 0 ? SIM_PURGE : KINDS[sim_random(sim, COUNT_OF(KINDS))];
        op->object = place % sim->org.object_count;
        op->record = (place / sim->org.object_count + 1) % SIM_RECORDS;
        op->field = (SimField)sim_random(sim, SIM_FORMULA);
        op->value = sim_random(sim, 6);
    }
    log_debug("tick %ld: transaction %zu, flaw %d", sim->tick, sim->org.history_count, transaction.flaw);
    for (int i = 0; i < transaction.op_count; i++)
        log_debug("    op %d on %d/%d, field %d = %d", transaction.ops[i].kind, transaction.ops[i].object,
                  transaction.ops[i].record, transaction.ops[i].field, transaction.ops[i].value);
    sim_org_commit(&sim->org, &transaction, sim_now(sim).org);
}

/* Gives each object an event, through a record that the random transactions never purge. */
static void touch_every_object(Sim *sim)
{
    SimTransaction transaction = {.op_count = sim->org.object_count};

    for (int object = 0; object < sim->org.object_count; object++)
        transaction.ops[object] = (SimOp){SIM_SET, object, 0, SIM_NOTE, 1 + sim_random(sim, 5)};
    sim_org_commit(&sim->org, &transaction, sim_now(sim).org);
}

/* If no describe saw that the field was gone, nothing tells that a record undeleted meanwhile has its value back. */
static void note_restored_field(Story *story)
{
    Sim *sim = story->sim;

    if (sim_count(sim, "SELECT count(*) FROM _sfmirror_column WHERE field = 'Extra__c' AND state <> 'retired'") <= 0)
        return;
    story->needs_audits = true;
    sim->options.audit_every = SECONDS(4);
    sim->options.refresh_every = SECONDS(40);
}

static void change_schema(Story *story)
{
    Sim *sim = story->sim;
    SimState *state = &sim->org.state;

    /* It is never retyped back: between two describes, that would change values with no trace at all. */
    if (state->has_extra && sim_random(sim, 2) == 0 && !state->extra_is_text) {
        state->extra_is_text = true;
    } else {
        if (!state->has_extra && state->records[0][0].values[SIM_EXTRA] == 0)
            sim_org_fill(&sim->org, SIM_EXTRA, 7);
        if (!state->has_extra)
            note_restored_field(story);
        state->has_extra = !state->has_extra;
    }
    if (sim_count(sim, "SELECT count(*) FROM _sfmirror_object") == sim->org.object_count)
        sim->sink.blocked_ddl = sim_random(sim, 3);
    touch_every_object(sim);
}

/* A field is deleted and made anew, with no event and no new stamp. Only sometimes does an event show the new schema.
 */
static void replace_field(Sim *sim, int size)
{
    sim_org_fill(&sim->org, size % 2 == 0 ? SIM_AMOUNT : SIM_NOTE, size / 4);
    sim->org.state.replacements++;
    if (sim_random(sim, 2) == 0)
        touch_every_object(sim);
}

/* For up to two minutes, which is long enough for the position to be given up. A lasting refusal would rightly end a
 * mirror that has never streamed. */
static void refuse_subscriptions(Sim *sim, int size)
{
    static const OrgFault FAULTS[] = {ORG_PASSING, ORG_EVENT_LIMIT, ORG_LASTING, ORG_LASTING};
    bool has_streamed = sim_count(sim, "SELECT count(*) FROM _sfmirror_checkpoint WHERE stream_time IS NOT NULL") > 0;

    sim->refusal_fault = FAULTS[sim_random(sim, has_streamed ? COUNT_OF(FAULTS) : 2)];
    sim->refusal_ticks = 10 * sim_random(sim, 3);
    sim->subscriptions_refused_until = sim->tick + 20L * size;
    sim_disconnect(sim);
}

static void erase_or_let_back(const Story *story)
{
    Sim *sim = story->sim;
    int place = sim_random(sim, story->records_in_play);

    sim_privacy_request(sim, place % sim->org.object_count, (place / sim->org.object_count + 1) % SIM_RECORDS);
}

static void perform(Story *story, Act act)
{
    Sim *sim = story->sim;
    int size = sim_random(sim, 12);

    log_debug("tick %ld: act %d, size %d", sim->tick, act, size);
    if (act == ACT_CRASH || act == ACT_OUTAGE || act == ACT_SWITCH_TRANSPORT || act == ACT_BACKFILL)
        sim_crash(sim, 2L * size);
    if (act == ACT_DISCONNECT || act == ACT_EXPIRE)
        sim_disconnect(sim);
    if (act == ACT_OUTAGE || act == ACT_EXPIRE) {
        sim->org.last_replay_id += 2;
        sim->org.expired_through = sim->org.last_replay_id;
    }
    if (act == ACT_SINK_FAILURE && story->fails_sink) {
        sim->sink.fail_at = sim->sink.calls + 1 + sim_random(sim, 40);
        sim->sink.commit_lands = size % 2 == 0;
    }
    if (act == ACT_STALL)
        sim->stalled_until = sim->tick + 3L * size;
    if (act == ACT_FORMULA)
        sim_org_fill(&sim->org, SIM_FORMULA, size);
    if (act == ACT_REPEAT_EVENT)
        sim_org_repeat_event(&sim->org, (size_t)size);
    if (act == ACT_MIGRATE)
        sim->org.commit_number -= 40;
    if (act == ACT_CHANGE_SCHEMA)
        change_schema(story);
    if (act == ACT_HIDE_FIELD)
        sim->org.state.extra_is_hidden = !sim->org.state.extra_is_hidden;
    if (act == ACT_REPLACE_FIELD)
        replace_field(sim, size);
    if (act == ACT_SWALLOW_WRITES)
        sim->sink.swallowed = 1 + size / 2;
    if (act == ACT_SPEND_EVENTS)
        sim->events_refused_until = sim->tick + 4L * size;
    if (act == ACT_SPEND_CALLS)
        sim->calls_refused_until = sim->tick + 3L * size;
    if (act == ACT_REFUSE_SUBSCRIPTIONS)
        refuse_subscriptions(sim, size);
    if (act == ACT_REFUSE_READS) {
        sim->reads_refused_until = sim->tick + 5L * size;
        sim->read_fault = size % 2 == 0 ? ORG_LASTING : ORG_PASSING;
    }
    if (act == ACT_HANG_CALLS)
        sim->urgent_calls_hang_until = sim->tick + 3L * size;
    if (act == ACT_REFUSE_STAMP)
        sim->refuses_stamp = true;
    if (act == ACT_SWITCH_TRANSPORT)
        sim->options.transport = sim->options.transport == TRANSPORT_PUBSUB ? TRANSPORT_COMETD : TRANSPORT_PUBSUB;
    if (act == ACT_BACKFILL)
        sim->backfills_owed = 1;
    if (act == ACT_ERASE)
        erase_or_let_back(story);
    if (act == ACT_RELOAD)
        sim->reload = (SimReload)(1 + size % (SIM_RELOAD_COUNT - 1));
}

/* The few stories on PostgreSQL take the shapes in turn, so that none is missed. */
static const Shape *draw_shape(Sim *sim)
{
    const Shape *drawn = shape_of(sim_random(sim, 2) == 0 ? SHAPE_SFMIRROR : SHAPE_FIVETRAN);

    return sim->sink.is_postgres ? shape_of((ShapeId)((sim->seed + sim->seed / SHAPE_COUNT) % SHAPE_COUNT)) : drawn;
}

static Story story_draw(Sim *sim, StoryKind kind)
{
    static const int ACT_COUNTS[] = {ACT_ANNOUNCED_COUNT, ACT_COUNT, ACT_ATOMIC_COUNT};
    static const int FLAW_COUNTS[] = {SIM_LOST, SIM_FLAW_COUNT, SIM_SOUND + 1};
    static const int SIZES[] = {1, 2, 6, 16};
    Story story = {.sim = sim, .kind = kind, .fails_sink = sim->sink.fail_at == 0, .needs_audits = kind == STORY_ROUGH};

    for (int act = 0; act < ACT_COUNTS[kind]; act++)
        story.acts |= (unsigned)(sim_random(sim, kind == STORY_ATOMIC ? 2 : 3) == 0) << act;
    for (int flaw = 0; flaw < FLAW_COUNTS[kind]; flaw++)
        story.flaws |= (unsigned)sim_random(sim, 2) << flaw;
    story.records_in_play = 1 + sim_random(sim, sim->org.object_count * (SIM_RECORDS - 1));
    sim->credit = SIZES[sim_random(sim, 3)];
    sim->longest_read = SIZES[1 + sim_random(sim, 3)];
    sim->failing_in_100 = 10 * (sim_random(sim, 3) == 0);
    sim->options.transport = sim_random(sim, 2) == 0 ? TRANSPORT_PUBSUB : TRANSPORT_COMETD;
    sim->stepping_down_in_100 = 15 * (sim_random(sim, 3) == 0);
    sim->pausing_in_100 = 25 * (sim->seed % 3 == 0);
    sim->options.soft_deletes = sim_random(sim, 3) == 0;
    sim->options.from.kind = sim_random(sim, 4) == 0 ? START_EARLIEST : START_LATEST;
    sim->org.deletes_move_stamps = kind == STORY_ATOMIC || sim_random(sim, 5) > 0;
    sim->org.polled[1] = kind == STORY_ROUGH && sim_random(sim, 3) == 0;
    sim->options.shape = draw_shape(sim);
    /* A diff on a hashed text takes a repair, which can run ahead of its transaction. */
    if (kind != STORY_ATOMIC && sim_random(sim, 3) == 0)
        sim_privacy_draw_hashing(sim);
    /* So can a row that waits for the org's verdict. */
    sim->last_filtered_field = kind == STORY_ROUGH ? SIM_FORMULA : SIM_NOTE;
    if (kind != STORY_ATOMIC && sim_random(sim, 2) == 0)
        sim_settings_draw_filters(sim, sim->last_filtered_field);
    if (kind != STORY_ROUGH)
        sim->options.refresh_every = DAYS(1);
    if (kind == STORY_ANNOUNCED)
        sim->options.audit_every = DAYS(1);
    return story;
}

/* Events that wait for one have left no trace in the mirror. */
static bool has_hanging_call(const Sim *sim)
{
    for (size_t i = 0; i < SIM_MAX_JOBS; i++)
        if (sim->jobs[i].hangs)
            return true;
    return false;
}

static bool is_at_rest(Story *story)
{
    Sim *sim = story->sim;

    return sim_stream_is_drained(sim) && !has_hanging_call(sim) && sim->tick >= sim->stalled_until &&
           sim->reload == SIM_RELOAD_NONE &&
           sim_count(sim, "SELECT (SELECT count(*) FROM _sfmirror_read"
                          " WHERE kind NOT IN ('audit', 'poll', 'refresh', 'spot_check'))"
                          " + (SELECT count(*) FROM _sfmirror_repair) + (SELECT count(*) FROM _sfmirror_doubt)"
                          " + (SELECT count(*) FROM _sfmirror_erase_request WHERE refusal IS NULL)"
                          " + (SELECT count(*) FROM _sfmirror_notice WHERE code = 'stream_refused')"
                          " + (SELECT count(*) FROM _sfmirror_object WHERE state <> 'live' OR blocked_by IS NOT NULL)"
                          " + (SELECT count(*) FROM _sfmirror_column WHERE state = 'loading')"
                          " + (SELECT count(*) FROM _sfmirror_checkpoint WHERE replay_id IS NULL)") == 0;
}

/* A count that is off means that the observer missed a write, or was told of one that did not take effect. */
static bool counts_are_right(Sim *sim, Arena *arena)
{
    for (int object = 0; object < sim->org.object_count; object++) {
        const char *name = SIM_OBJECT_NAMES[object];

        if (sim_count(sim, arena_printf(arena, "SELECT row_count FROM _sfmirror_object WHERE object = '%s'", name)) !=
            sim_count(sim, arena_printf(arena, "SELECT count(*) FROM \"%s\"",
                                        shape_table_name(sim_shape(sim), name, 1, arena))))
            return false;
    }
    return true;
}

static bool companions_agree(Sim *sim, Arena *arena)
{
    for (int object = 0; sim_shape(sim) == shape_of(SHAPE_FIVETRAN) && object < sim->org.object_count; object++)
        if (sim_count(sim,
                      arena_printf(arena,
                                   "SELECT count(*) FROM \"%s\" WHERE"
                                   " (_fivetran_synced = _synced_at AND _fivetran_deleted = is_deleted) IS NOT TRUE",
                                   shape_table_name(sim_shape(sim), SIM_OBJECT_NAMES[object], 1, arena))) > 0)
            return false;
    return true;
}

static const char *find_difference(Story *story, Arena *arena)
{
    Sim *sim = story->sim;
    SimField last_field = story->kind == STORY_ROUGH ? SIM_FORMULA : SIM_EXTRA;
    SimMirror mirror;

    if (!sim_mirror_read(sim, last_field, arena, &mirror))
        return "a column is missing";
    if (!companions_agree(sim, arena))
        return "a companion column is out of step";
    if (story->kind == STORY_ROUGH &&
        sim_count(sim, "SELECT count(*) FROM _sfmirror_rejected WHERE resolved_at IS NULL"))
        return "a rejection is unresolved";
    if (!counts_are_right(sim, arena))
        return "a stored count of rows is wrong";
    return sim_mirror_differs(sim, &mirror, &sim->org.state, last_field, arena);
}

/* Runs until nothing has been owed for long enough that the last transaction has settled, and the mirror is right. Only
 * a story that needs audits and refreshes may take longer than that, since they have yet to come round. */
static void settle(Story *story)
{
    enum { CALM_TICKS = 30, ROUGH_TICKS = 300 };
    Sim *sim = story->sim;
    const char *difference = "it never came to rest";
    Arena arena = {0};
    int calm = 0;

    for (; difference && !sim->failure[0] && sim->tick < LAST_TICK; sim_step(sim)) {
        if (sim->reload == SIM_RELOAD_NONE && sim->options.objects.count < (size_t)sim->org.object_count)
            sim->reload = SIM_RELOAD_ALL_OBJECTS;
        /* CometD names no position until an event comes. */
        if (sim->options.transport == TRANSPORT_COMETD && sim_stream_is_drained(sim) && sim->tick % 32 == 0 &&
            sim_count(sim, "SELECT count(*) FROM _sfmirror_checkpoint WHERE replay_id IS NULL") > 0)
            touch_every_object(sim);
        calm = is_at_rest(story) ? calm + 1 : 0;
        if (calm < CALM_TICKS || calm % 10 != 0)
            continue;
        difference = find_difference(story, &arena);
        if (!story->needs_audits || calm >= ROUGH_TICKS)
            break;
    }
    if (difference)
        sim_fail(sim, "%s", difference);
    arena_free(&arena);
}

static void check_counts(Sim *sim, size_t events_before, int64_t counted_before)
{
    int64_t counted = sim_count(sim, "SELECT events FROM _sfmirror_checkpoint") - counted_before;

    if (counted != (int64_t)(sim->org.event_count - events_before))
        sim_fail(sim, "%lld events were counted, of %zu", (long long)counted, sim->org.event_count - events_before);
    if (sim_count(sim, "SELECT splits + (SELECT sum(audit_finds) FROM _sfmirror_object) FROM _sfmirror_checkpoint") > 0)
        sim_fail(sim, "a transaction was split, or an audit claimed a change that the stream brought");
}

void story_play(Sim *sim, StoryKind kind)
{
    Story story = story_draw(sim, kind);
    int span = 16 << sim_random(sim, 4);
    int acts = 4 + sim_random(sim, 24);

    sim->sink.after_commit = check_commit;
    sim->sink.context = &story;
    if (kind == STORY_ATOMIC || sim_random(sim, 2) == 0)
        settle(&story);
    for (int tick = 0; kind == STORY_ATOMIC && tick < WARM_UP_TICKS; tick++)
        sim_step(sim);
    story.checks_prefix = kind == STORY_ATOMIC;

    size_t events_before = sim->org.event_count;
    size_t states_before = sim->org.history_count;
    int64_t counted_before = sim_count(sim, "SELECT events FROM _sfmirror_checkpoint");
    for (int tick = 0; tick < span; tick++, sim_step(sim)) {
        while (sim_random(sim, span + acts) < acts) {
            int act = sim_random(sim, 2) == 0 ? pick(sim, story.acts, ACT_COUNT) : -1;

            if (act < 0)
                commit_random_transaction(&story);
            else
                perform(&story, (Act)act);
        }
    }
    settle(&story);
    if (story.checks_prefix)
        check_counts(sim, events_before, counted_before);
    if (sim->options.history.count > 0)
        sim_history_check(sim);
    if (sim->options.history.count > 0 && story.checks_prefix)
        sim_history_check_complete(sim, states_before);
    sim->sink.after_commit = NULL;
}
