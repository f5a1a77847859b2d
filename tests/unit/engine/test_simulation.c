/* Seeded stories against the real engine. SFMIRROR_SEEDS=N plays more of them, from SFMIRROR_FIRST_SEED on;
 * SFMIRROR_POSTGRES_SEEDS=N does so on PostgreSQL. SFMIRROR_SEED=N plays one, with its log. */
#include "tests/unit/base/check.h"

#include "base/log.h"
#include "sim_scenario.h"

enum { USUAL_SEEDS = 300, POSTGRES_SEEDS = 6 };

static long number_from(const char *variable, long otherwise)
{
    const char *text = getenv(variable);

    return text ? strtol(text, NULL, 10) : otherwise;
}

/* Each shows a fault, now mended, or a limit that few stories meet. */
static const long RARE_SEEDS[] = {964,   1754,  2946,  3394,  3912,  5244,  14314,  24501, 27732,
                                  27892, 35240, 57727, 60568, 75648, 91426, 105919, 157197};

static void play_seeds(long first, long count, const char *url)
{
    long only = number_from("SFMIRROR_SEED", -1);
    long failures = 0;

    first = only < 0 ? first : only;
    log_configure(only < 0 ? LOG_OFF : LOG_DEBUG, false);
    for (long seed = first; seed < first + (only < 0 ? count : 1); seed++) {
        Sim *sim = sim_new((uint64_t)seed, 2, url);

        /* The kinds of story are odd in number, so each is played both ways. */
        if (seed % 2 == 0)
            sim->options.history = sim->options.objects;
        story_play(sim, (StoryKind)(seed % STORY_KIND_COUNT));
        if (sim->failure[0] && failures++ < 20)
            print_error("SFMIRROR_SEED=%ld failed %s\n", seed, sim->failure);
        sim_free(sim);
    }
    assert_int_equal(failures, 0);
}

TEST(the_mirror_ends_equal_to_the_org_in_sqlite)
{
    play_seeds(number_from("SFMIRROR_FIRST_SEED", 0), number_from("SFMIRROR_SEEDS", USUAL_SEEDS), NULL);
    for (size_t i = 0; !getenv("SFMIRROR_SEED") && i < COUNT_OF(RARE_SEEDS); i++)
        play_seeds(RARE_SEEDS[i], 1, NULL);
}

TEST(the_mirror_ends_equal_to_the_org_in_postgres)
{
    const char *url = getenv("SFMIRROR_TEST_POSTGRES");

    if (!url) {
        print_message("SFMIRROR_TEST_POSTGRES is not set\n");
        skip();
    }
    play_seeds(number_from("SFMIRROR_FIRST_SEED", 0), number_from("SFMIRROR_POSTGRES_SEEDS", POSTGRES_SEEDS), url);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mirror_ends_equal_to_the_org_in_sqlite),
        cmocka_unit_test(the_mirror_ends_equal_to_the_org_in_postgres),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
