/* Fails each call to the sink in turn, in a run that loads, streams, repairs and changes a table. Whichever fails, the
 * mirror must end equal to the org with each event counted once. */
#include "tests/unit/base/check.h"

#include "base/log.h"
#include "sim.h"

enum { LAST_TICK = 400 };

static const SimTransaction TRANSACTIONS[] = {
    {{{SIM_SET, 0, 2, SIM_NOTE, 2}, {SIM_SET, 1, 0, SIM_LONG_TEXT, 2}, {SIM_SET_ALL, 0, 0, SIM_AMOUNT, 3}},
     .op_count = 3},
    {{{SIM_SET, 1, 0, SIM_LONG_TEXT, 3}, {SIM_DELETE, 0, 1, SIM_NOTE, 0}}, .op_count = 2},
    {{{SIM_SET, 1, 1, SIM_NOTE, 4}}, .op_count = 1, .flaw = SIM_GAP},
    {{{SIM_SET, 0, 1, SIM_NOTE, 0}, {SIM_SET, 0, 0, SIM_EXTRA, 5}, {SIM_SET, 1, 0, SIM_EXTRA, 0}}, .op_count = 3},
};

static bool has_position(Sim *sim)
{
    return sim_count(sim, "SELECT count(replay_id) FROM _sfmirror_checkpoint") == 1;
}

static bool has_converged(Sim *sim)
{
    Arena arena = {0};
    SimMirror mirror;
    bool converged = sim_count(sim, "SELECT events FROM _sfmirror_checkpoint") >= (int64_t)sim->org.event_count &&
                     sim_count(sim, "SELECT count(*) FROM _sfmirror_read") == 0 &&
                     sim_count(sim, "SELECT count(*) FROM _sfmirror_repair") == 0 &&
                     sim_mirror_read(sim, SIM_EXTRA, &arena, &mirror) &&
                     !sim_mirror_differs(sim, &mirror, &sim->org.state, SIM_EXTRA, &arena);

    arena_free(&arena);
    return converged;
}

static void run_until(Sim *sim, bool (*condition)(Sim *))
{
    while (!sim->failure[0] && sim->tick < LAST_TICK && !condition(sim))
        sim_step(sim);
    if (sim->tick == LAST_TICK)
        sim_fail(sim, "the mirror never got there");
}

/* Returns how many calls the run made; *was_commit says whether the one that failed was a commit. */
static long play(long fail_at, bool commit_lands, bool *was_commit)
{
    Sim *sim = sim_new(1, 2, NULL);

    sim->options.audit_every = sim->options.refresh_every = sim->options.poll_every = DAYS(1);
    sim->sink.fail_at = fail_at;
    sim->sink.commit_lands = commit_lands;
    run_until(sim, has_position);
    for (size_t i = 0; i < COUNT_OF(TRANSACTIONS); i++) {
        if (i == COUNT_OF(TRANSACTIONS) - 1) {
            sim->org.state.has_extra = true;
            sim_org_fill(&sim->org, SIM_EXTRA, 7);
        }
        sim_org_commit(&sim->org, &TRANSACTIONS[i], sim_now(sim).org);
        for (int tick = 0; tick < 3; tick++)
            sim_step(sim);
    }
    run_until(sim, has_converged);

    long calls = sim->sink.calls;
    if (sim->failure[0])
        fail_msg("with call %ld failing%s, %s", fail_at, commit_lands ? " after it landed" : "", sim->failure);
    assert_int_equal(sim_count(sim, "SELECT events FROM _sfmirror_checkpoint"), sim->org.event_count);
    assert_int_equal(sim_count(sim, "SELECT transactions FROM _sfmirror_checkpoint"), COUNT_OF(TRANSACTIONS));
    assert_int_equal(sim_count(sim, "SELECT count(*) FROM _sfmirror_schema_change"), 2);
    *was_commit = sim->sink.failed_commit;
    sim_free(sim);
    return calls;
}

TEST(whichever_call_fails_the_mirror_converges_and_counts_each_event_once)
{
    bool was_commit = false;
    long calls = play(0, false, &was_commit);
    long commits = 0;

    for (long fail_at = 1; fail_at <= calls; fail_at++) {
        play(fail_at, false, &was_commit);
        commits += was_commit;
        if (was_commit)
            play(fail_at, true, &was_commit);
    }
    print_message("failed each of %ld calls, and %ld commits also after they landed\n", calls, commits);
    check("the run is long enough to mean something", calls > 200 && commits > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whichever_call_fails_the_mirror_converges_and_counts_each_event_once),
    };

    log_configure(LOG_OFF, false);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
