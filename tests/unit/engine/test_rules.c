/* The races that each rule of convergence exists for, staged one at a time. Reads are slow and as stale as they may be,
 * and audits and refreshes are off unless a test is about them, so nothing else can put the mirror right. */
#include "tests/unit/base/check.h"

#include "base/log.h"
#include "sim.h"

enum { READ_TICKS = 6, PLENTY_OF_TICKS = 400, ACCOUNT = 0 };

static void run(Sim *sim, int ticks)
{
    while (ticks-- > 0)
        sim_step(sim);
}

static void run_until(Sim *sim, const char *count_sql)
{
    for (int tick = 0; sim_count(sim, count_sql) <= 0; tick++) {
        check(count_sql, tick < PLENTY_OF_TICKS);
        sim_step(sim);
    }
}

static void run_until_reading(Sim *sim)
{
    run_until(sim, "SELECT count(requested_at) FROM _sfmirror_read");
}

static int set_up(void **state)
{
    Sim *sim = sim_new(1, 1, NULL);

    sim->options.audit_every = sim->options.refresh_every = DAYS(1);
    sim->stale_read_ticks = READ_TICKS;
    sim->credit = 100;
    *state = sim;
    return 0;
}

static int tear_down(void **state)
{
    sim_free(*state);
    return 0;
}

/* A mirror that is loaded, has a position and owes nothing. */
static Sim *steady(void **state)
{
    run(*state, PLENTY_OF_TICKS / 2);
    return *state;
}

static void change(Sim *sim, SimOpKind kind, int record, SimField field, int value, SimFlaw flaw)
{
    SimTransaction transaction = {{{kind, ACCOUNT, record, field, value}}, .op_count = 1, .flaw = flaw};

    sim_org_commit(&sim->org, &transaction, sim_now(sim).org);
}

/* With a stamp from before now, as a slow transaction in the org leaves. */
static void change_late_and_unannounced(Sim *sim, int record)
{
    SimTransaction transaction = {
        {{SIM_SET, ACCOUNT, record, SIM_NOTE, 5}}, .op_count = 1, .flaw = SIM_LOST, .backdating = SECONDS(3)};

    sim_org_commit(&sim->org, &transaction, sim_now(sim).org);
}

static void start_a_reload(Sim *sim)
{
    change(sim, SIM_SET, 1, SIM_AMOUNT, 2, SIM_OVERFLOW);
    run_until_reading(sim);
}

static void check_mirror_ends_right(Sim *sim)
{
    Arena arena = {0};
    SimMirror mirror;

    run(sim, PLENTY_OF_TICKS);
    check_text("the run is sound", sim->failure, "");
    assert_true(sim_mirror_read(sim, SIM_LONG_TEXT, &arena, &mirror));
    check_text("the mirror equals the org", sim_mirror_differs(sim, &mirror, &sim->org.state, SIM_LONG_TEXT, &arena),
               NULL);
    arena_free(&arena);
}

static void expire_position(Sim *sim)
{
    sim_org_publish(&sim->org, sim_now(sim).org);
    sim->org.last_replay_id += 2;
    sim->org.expired_through = sim->org.last_replay_id;
}

static void losing_the_position_finds_a_purged_record_with_no_new_one(void **state)
{
    Sim *sim = steady(state);

    sim->events_refused_until = 10L * PLENTY_OF_TICKS;
    change(sim, SIM_PURGE, 0, SIM_NOTE, 0, SIM_SOUND);
    check_mirror_ends_right(sim);
}

static void an_event_from_before_the_position_does_not_undo_the_catch_up(void **state)
{
    Sim *sim = steady(state);

    sim_crash(sim, 4);
    change(sim, SIM_SET, 0, SIM_NOTE, 2, SIM_SOUND);
    change(sim, SIM_SET, 0, SIM_NOTE, 3, SIM_SOUND);
    expire_position(sim);
    run(sim, PLENTY_OF_TICKS);
    sim_org_repeat_event(&sim->org, 1);
    check_mirror_ends_right(sim);
}

static void an_overflow_during_a_load_gets_a_load_of_its_own(void **state)
{
    Sim *sim = steady(state);

    start_a_reload(sim);
    change(sim, SIM_SET, 0, SIM_NOTE, 4, SIM_OVERFLOW);
    check_mirror_ends_right(sim);
}

static void a_row_that_changes_during_a_load_gets_both_changes(void **state)
{
    Sim *sim = steady(state);

    start_a_reload(sim);
    change(sim, SIM_SET, 1, SIM_NOTE, 4, SIM_SOUND);
    check_mirror_ends_right(sim);
}

static void a_resumed_load_remembers_which_rows_changed(void **state)
{
    Sim *sim = steady(state);

    change(sim, SIM_SET, 3, SIM_NOTE, 2, SIM_SOUND);
    start_a_reload(sim);
    change(sim, SIM_SET, 3, SIM_NOTE, 4, SIM_SOUND);
    run_until(sim, "SELECT count(resume_at) FROM _sfmirror_read");
    run(sim, 2); /* until that is committed */
    sim_crash(sim, 0);
    check_mirror_ends_right(sim);
}

static void a_load_does_not_undo_a_repair(void **state)
{
    Sim *sim = steady(state);

    start_a_reload(sim);
    change(sim, SIM_SET, 1, SIM_NOTE, 4, SIM_GAP);
    check_mirror_ends_right(sim);
}

static void a_repair_does_not_undo_an_event_that_comes_meanwhile(void **state)
{
    Sim *sim = steady(state);

    change(sim, SIM_SET, 1, SIM_NOTE, 2, SIM_GAP);
    while (sim->repair_requests == 0)
        sim_step(sim);
    change(sim, SIM_SET, 1, SIM_NOTE, 4, SIM_SOUND);
    check_mirror_ends_right(sim);
}

static void a_repair_does_not_undo_a_read_that_is_newer(void **state)
{
    Sim *sim = steady(state);

    start_a_reload(sim);
    change(sim, SIM_SET, 1, SIM_NOTE, 2, SIM_GAP);
    while (sim->repair_requests == 0)
        sim_step(sim);
    change(sim, SIM_SET, 1, SIM_NOTE, 4, SIM_LOST);
    sim_step(sim);
    /* The load's pages from here on show that change, and are ready long before the repair's. */
    for (SimJob *job = sim->jobs; job < sim->jobs + SIM_MAX_JOBS; job++) {
        if (job->request && job->request->lane == LANE_READS)
            job->first_tick = job->last_tick = sim->tick - 1;
        else if (job->request && job->request->lane == LANE_URGENT)
            job->due += 10L * READ_TICKS;
    }
    check_mirror_ends_right(sim);
}

static void a_change_stamped_before_the_first_load_but_seen_after_it_is_found(void **state)
{
    Sim *sim = *state;

    run_until_reading(sim);
    change_late_and_unannounced(sim, 0);
    check_mirror_ends_right(sim);
}

static void polls_overlap_so_that_a_change_with_an_old_stamp_is_found(void **state)
{
    Sim *sim = *state;

    sim->org.polled[ACCOUNT] = true;
    sim->options.poll_every = SECONDS(30);
    steady(state);
    run_until(sim, "SELECT 1 - count(*) FROM _sfmirror_read");
    run_until_reading(sim);
    change_late_and_unannounced(sim, 0);
    check_mirror_ends_right(sim);
}

static void a_backfill_does_not_vouch_for_events_that_have_yet_to_be_applied(void **state)
{
    Sim *sim = steady(state);

    sim_crash(sim, 40);
    change(sim, SIM_SET, 0, SIM_NOTE, 2, SIM_SOUND);
    change(sim, SIM_SET, 0, SIM_NOTE, 3, SIM_LOST);
    sim->backfills_owed = 1;
    sim->options.audit_every = SECONDS(30);
    check_mirror_ends_right(sim);
}

static void an_audit_waits_for_a_stream_that_is_behind(void **state)
{
    Sim *sim = steady(state);
    SimTransaction delayed = {{{SIM_SET, ACCOUNT, 0, SIM_NOTE, 2}}, .op_count = 1, .publish_lag = MINUTES(1)};

    sim->options.audit_every = SECONDS(20);
    sim->keepalive_ticks = PLENTY_OF_TICKS / 2;
    sim_org_commit(&sim->org, &delayed, sim_now(sim).org);
    change(sim, SIM_SET, 0, SIM_NOTE, 3, SIM_LOST);
    run(sim, PLENTY_OF_TICKS / 2);
    check_mirror_ends_right(sim);
}

static void a_row_that_a_load_does_not_return_is_removed(void **state)
{
    Sim *sim = steady(state);

    change(sim, SIM_PURGE, 0, SIM_NOTE, 0, SIM_OVERFLOW);
    check_mirror_ends_right(sim);
}

static void a_row_that_only_a_refresh_finds_is_read_whole(void **state)
{
    Sim *sim = steady(state);

    change(sim, SIM_SET, 3, SIM_NOTE, 2, SIM_LOST);
    sim->options.refresh_every = MINUTES(1);
    check_mirror_ends_right(sim);
}

#define RULE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RULE_TEST(losing_the_position_finds_a_purged_record_with_no_new_one),
        RULE_TEST(an_event_from_before_the_position_does_not_undo_the_catch_up),
        RULE_TEST(an_overflow_during_a_load_gets_a_load_of_its_own),
        RULE_TEST(a_row_that_changes_during_a_load_gets_both_changes),
        RULE_TEST(a_resumed_load_remembers_which_rows_changed),
        RULE_TEST(a_load_does_not_undo_a_repair),
        RULE_TEST(a_repair_does_not_undo_an_event_that_comes_meanwhile),
        RULE_TEST(a_repair_does_not_undo_a_read_that_is_newer),
        RULE_TEST(a_change_stamped_before_the_first_load_but_seen_after_it_is_found),
        RULE_TEST(polls_overlap_so_that_a_change_with_an_old_stamp_is_found),
        RULE_TEST(a_backfill_does_not_vouch_for_events_that_have_yet_to_be_applied),
        RULE_TEST(an_audit_waits_for_a_stream_that_is_behind),
        RULE_TEST(a_row_that_a_load_does_not_return_is_removed),
        RULE_TEST(a_row_that_only_a_refresh_finds_is_read_whole),
    };

    log_configure(LOG_OFF, false);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
