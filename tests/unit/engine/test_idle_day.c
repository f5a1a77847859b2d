/* What a day costs the org's API allowance when nothing happens, with five objects and the default settings. */
#include "tests/unit/base/check.h"

#include "base/log.h"
#include "sim.h"

enum { MOST_CALLS = 700 };

static void spend_a_day(Transport transport, Millis keepalive_every)
{
    Sim *sim = sim_new(1, SIM_MAX_OBJECTS, NULL);

    sim->tick_length = SECONDS(5);
    sim->keepalive_ticks = (int)(keepalive_every / sim->tick_length);
    sim->longest_read = 1;
    sim->options.transport = transport;
    sim->options.audit_every = MINUTES(15);
    sim->options.audit_delay = MINUTES(10);
    sim->options.poll_every = MINUTES(5);
    sim->options.refresh_every = HOURS(24);
    /* The first start and the first daily refresh both count. */
    while (sim->tick * sim->tick_length < DAYS(1) + MINUTES(10))
        sim_step(sim);

    print_message("idle day: %ld API calls by %s\n", sim->api_calls, transport_name(transport));
    check_text("the run is sound", sim->failure, "");
    assert_in_range(sim->api_calls, SIM_MAX_OBJECTS * 24, MOST_CALLS);

    Arena arena = {0};
    Snapshot snapshot;
    engine_snapshot(sim->engine, &arena, &snapshot);
    assert_in_range(snapshot.lag, 0, keepalive_every + SECONDS(10));
    arena_free(&arena);
    sim_free(sim);
}

TEST(an_idle_day_by_pubsub_is_cheap_and_stays_in_step)
{
    spend_a_day(TRANSPORT_PUBSUB, SECONDS(270));
}

TEST(an_idle_day_by_cometd_is_cheap_although_it_never_gets_a_position)
{
    spend_a_day(TRANSPORT_COMETD, SECONDS(110));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_idle_day_by_pubsub_is_cheap_and_stays_in_step),
        cmocka_unit_test(an_idle_day_by_cometd_is_cheap_although_it_never_gets_a_position),
    };

    log_configure(LOG_OFF, false);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
