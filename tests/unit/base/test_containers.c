/* The arena, the buffer, the map and growing arrays. */
#include "tests/unit/base/check.h"

#include "base/arena.h"
#include "base/backoff.h"
#include "base/buf.h"
#include "base/map.h"

TEST(arena_blocks_are_aligned_and_apart)
{
    Arena arena = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 3; round++) {
        Str blocks[200];
        for (size_t i = 0; i < COUNT_OF(blocks); i++) {
            size_t size = i == 100 ? 3 << 20 : i == 0 ? 0 : random_next(&seed) % 3000;
            blocks[i] = (Str){memset(arena_alloc(&arena, size), (int)i, size), size};
            assert_int_equal((uintptr_t)blocks[i].data % 8, 0);
        }
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            check("no later block wrote over it",
                  blocks[i].len == 0 || (blocks[i].data[0] == (char)i && blocks[i].data[blocks[i].len - 1] == (char)i));
        arena_reset(&arena);
        assert_int_equal(arena.used, 0);
    }
    arena_free(&arena);
}

TEST(arena_copies_survive_a_move)
{
    Arena arena = {0};
    const char *text = arena_text(&arena, (Str){"abcdef", 3});
    Arena moved = arena;
    assert_string_equal(arena_printf(&moved, "%s-%d", text, 7), "abc-7");
    assert_null(arena_strdup(&moved, NULL));
    assert_int_equal(((int *)arena_calloc(&moved, 4, sizeof(int)))[3], 0);
    arena_free(&moved);
}

TEST(buf_prints_across_every_growth_boundary)
{
    for (int width = 1; width < 300; width++) {
        Buf buf = {0};
        buf_add_text(&buf, "ab");
        buf_printf(&buf, "%*d", width, 7);
        assert_int_equal(strlen(buf_text(&buf)), width + 2);
        buf_drop_front(&buf, (size_t)width + 1);
        assert_string_equal(buf_text(&buf), "7");
        buf_free(&buf);
    }
}

TEST(map_agrees_with_an_array)
{
    enum { KEYS = 2000 };
    static int cells[KEYS];
    static void *expected[KEYS];
    Arena arena = {0};
    Map map = {0};
    uint64_t seed = 2;
    assert_null(map_get(&map, str_of("")));
    for (int step = 0; step < 20000; step++) {
        int key = (int)(random_next(&seed) % KEYS);
        Str name = str_of(arena_printf(&arena, "%*d", key % 20, key));
        assert_ptr_equal(map_get(&map, name), expected[key]);
        expected[key] = &cells[step % KEYS];
        map_put(&map, name, expected[key]);
        if (step == 9000 || step == 9005) {
            map_clear(&map);
            memset(expected, 0, sizeof expected);
        }
    }
    map_free(&map);
    arena_free(&arena);
}

TEST(arrays_grow_and_slots_take_their_own_text)
{
    size_t capacity = 0;
    int *items = xgrow(NULL, &capacity, 1, sizeof *items);
    items[0] = 5;
    items = xgrow(items, &capacity, 1000, sizeof *items);
    assert_true(capacity >= 1000 && items[0] == 5);
    free(items);

    char *slot = xstrdup("kept");
    xreplace(&slot, slot);
    assert_string_equal(slot, "kept");
    xreplace(&slot, NULL);
    assert_null(slot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_blocks_are_aligned_and_apart),        cmocka_unit_test(arena_copies_survive_a_move),
        cmocka_unit_test(buf_prints_across_every_growth_boundary),   cmocka_unit_test(map_agrees_with_an_array),
        cmocka_unit_test(arrays_grow_and_slots_take_their_own_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
