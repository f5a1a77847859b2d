/* The engine under subscriptions that the org refuses, on the simulated clock. */
#include "tests/unit/base/check.h"

#include "base/log.h"
#include "sim.h"

#define IS_STREAMING "SELECT count(*) FROM _sfmirror_checkpoint WHERE state = 'streaming'"
#define IS_A_PROBLEM "SELECT count(*) FROM _sfmirror_notice WHERE code = 'stream_refused' AND severity = 'problem'"
#define HAS_POSITION "SELECT count(*) FROM _sfmirror_checkpoint WHERE replay_id IS NOT NULL"

static void run_for(Sim *sim, Millis duration)
{
    for (long end = sim->tick + (long)(duration / sim->tick_length); sim->tick < end;)
        sim_step(sim);
    assert_string_equal(sim->failure, "");
}

/* A mirror that has streamed, with the default intervals, whose every subscription is now refused after `delay`. */
static Sim *refused_mirror(OrgFault fault, Millis delay)
{
    Sim *sim = sim_new(1, 2, NULL);

    log_configure(LOG_OFF, false);
    sim->tick_length = SECONDS(1);
    sim->options.poll_every = MINUTES(5);
    sim->options.audit_every = MINUTES(15);
    sim->options.refresh_every = DAYS(1);
    run_for(sim, MINUTES(1));
    assert_int_equal(sim_count(sim, IS_STREAMING), 1);
    sim->refusal_fault = fault;
    sim->refusal_ticks = (int)(delay / sim->tick_length);
    sim->subscriptions_refused_until = sim->tick + (long)(DAYS(1) / sim->tick_length);
    sim_disconnect(sim);
    return sim;
}

static void assert_never_streams(Sim *sim, Millis duration)
{
    for (Millis passed = 0; passed < duration; passed += sim->tick_length) {
        run_for(sim, sim->tick_length);
        assert_int_equal(sim_count(sim, IS_STREAMING), 0);
    }
}

TEST(a_slow_refusal_never_passes_for_a_stream_however_slow_or_of_what_kind)
{
    static const OrgFault faults[] = {ORG_LASTING, ORG_PASSING, ORG_EVENT_LIMIT};
    static const Millis delays[] = {0, SECONDS(6), SECONDS(45)};

    for (size_t i = 0; i < COUNT_OF(faults) * COUNT_OF(delays); i++) {
        OrgFault fault = faults[i / COUNT_OF(delays)];
        Sim *sim = refused_mirror(fault, delays[i % COUNT_OF(delays)]);

        run_for(sim, MINUTES(6));
        assert_never_streams(sim, MINUTES(10));
        assert_int_equal(sim_count(sim, IS_A_PROBLEM), fault != ORG_EVENT_LIMIT);

        sim->subscriptions_refused_until = 0;
        run_for(sim, MINUTES(7));
        assert_int_equal(sim_count(sim, IS_STREAMING), 1);
        assert_int_equal(sim_count(sim, IS_A_PROBLEM), 0);
        sim_free(sim);
    }
}

TEST(a_lasting_refusal_costs_a_poll_an_interval_and_in_an_hour_the_position)
{
    Sim *sim = refused_mirror(ORG_LASTING, 0);
    long calls_before = sim->api_calls;

    run_for(sim, MINUTES(55));
    /* Twelve calls that each poll both objects, and a few looks at the allowance. */
    assert_in_range(sim->api_calls - calls_before, 11, 20);
    assert_int_equal(sim_count(sim, HAS_POSITION), 1);
    run_for(sim, MINUTES(10));
    assert_int_equal(sim_count(sim, HAS_POSITION), 0);
    sim_free(sim);
}

TEST(a_fault_that_may_pass_keeps_the_position)
{
    Sim *sim = refused_mirror(ORG_PASSING, 0);

    run_for(sim, MINUTES(90));
    assert_int_equal(sim_count(sim, HAS_POSITION), 1);
    sim_free(sim);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_refusal_never_passes_for_a_stream_however_slow_or_of_what_kind),
        cmocka_unit_test(a_lasting_refusal_costs_a_poll_an_interval_and_in_an_hour_the_position),
        cmocka_unit_test(a_fault_that_may_pass_keeps_the_position),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
