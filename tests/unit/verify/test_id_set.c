/* Sets of ids in a temporary file. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "verify/id_set.h"

static void groups_are_separate_sets(void **state)
{
    Err err = {0};
    IdSet *set = id_set_new(&err);
    bool answer = false;

    (void)state;
    assert_true(id_set_add(set, 0, str_of("a"), &answer, &err) && answer);
    assert_true(id_set_add(set, 0, str_of("a"), &answer, &err) && !answer);
    assert_true(id_set_has(set, 0, str_of("A"), &answer, &err) && !answer);
    assert_true(id_set_add(set, 1, str_of("a"), &answer, &err) && answer);
    assert_true(id_set_remove(set, 0, str_of("a"), &err));
    assert_true(id_set_has(set, 0, str_of("a"), &answer, &err) && !answer);
    assert_true(id_set_has(set, 1, str_of("a"), &answer, &err) && answer);
    id_set_free(set);
}

/* The notes are large enough to spill out of the cache. */
static void pages_give_every_id_in_order_with_its_latest_note(void **state)
{
    enum { COUNT = 20000, STRIDE = 7919, PAGE = 999 };
    Err err = {0};
    IdSet *set = id_set_new(&err);
    char id[16], note[400] = {0};

    (void)state;
    for (int i = 0; i < 2 * COUNT; i++) {
        snprintf(id, sizeof id, "%06d", i * STRIDE % COUNT);
        note[0] = i < COUNT ? 'o' : 'n';
        assert_true(id_set_put(set, 3, str_of(id), (Str){note, sizeof note}, &err));
    }

    Arena arena = {0};
    IdPage page = {0};
    int seen = 0;
    id[0] = '\0';
    do {
        arena_reset(&arena);
        assert_true(id_set_page(set, 3, str_of(id), PAGE, &arena, &page, &err));
        for (size_t i = 0; i < page.count; i++) {
            snprintf(id, sizeof id, "%06d", seen++);
            assert_string_equal(page.ids[i].data, id);
            assert_true(str_equal(page.notes[i], (Str){note, sizeof note}));
        }
    } while (page.count == PAGE);
    assert_int_equal(seen, COUNT);
    arena_free(&arena);
    id_set_free(set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_are_separate_sets),
        cmocka_unit_test(pages_give_every_id_in_order_with_its_latest_note),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
