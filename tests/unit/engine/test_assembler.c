/* Where transactions end, and the order of their events, in memory and spilled to a file. */
#include "tests/unit/base/check.h"

#include "engine/stream/assembler.h"

typedef struct {
    EngineOptions options;
    Mirror mirror;
    Object object;
    Sink sink;
    Assembler assembler;
} Bench;

static int set_up(void **state)
{
    Bench *bench = xcalloc(1, sizeof *bench);

    bench->mirror.options = &bench->options;
    bench->mirror.sink = &bench->sink;
    bench->object.record = object_record_new("Account");
    assembler_init(&bench->assembler, &bench->mirror);
    *state = bench;
    return 0;
}

static int tear_down(void **state)
{
    Bench *bench = *state;

    assembler_free(&bench->assembler);
    bindings_free(&bench->object.bindings);
    object_record_free(&bench->object.record);
    free(bench);
    return 0;
}

static void add(Bench *bench, const char *key, int64_t sequence, const char *replay_id, Str note)
{
    const char *ids[] = {"001000000000001AAA"};
    ChangeField field = {"Note__c", TYPE_TEXT, false, {RAW_TEXT, note}};
    Change change = {.type = CHANGE_UPDATE,
                     .ids = ids,
                     .id_count = 1,
                     .transaction_key = key,
                     .sequence_number = sequence,
                     .replay_id = replay_id,
                     .fields = &field,
                     .field_count = 1};
    Err err;

    assert_true(assembler_add(&bench->assembler, &bench->mirror, &bench->object, &change, &err));
}

/* Each ready entry as its key, its sequence number and the length of its value. */
static void list_ready(Bench *bench, Buf *list)
{
    SpoolReader reader = {.spool = &bench->assembler.ready.entries};
    Arena arena = {0};
    Str packed;
    Err err;

    while (!spool_reader_at_end(&reader)) {
        assert_true(spool_read(&reader, &packed, &err));

        Entry entry = entry_unpack(packed, &arena);
        buf_printf(list, "%s%lld:%zu ", entry.version.transaction_key, (long long)entry.version.sequence_number,
                   entry.field_count > 0 ? entry.fields[0].value.text.len : 0);
        arena_reset(&arena);
    }
    arena_free(&arena);
    spool_reader_free(&reader);
}

static void check_ready(Bench *bench, const char *why, const char *expected)
{
    Buf list = {0};

    list_ready(bench, &list);
    check_text(why, buf_text(&list), expected);
    buf_free(&list);
}

static void a_transaction_ends_when_another_key_follows(void **state)
{
    Bench *bench = *state;

    add(bench, "a", 7, "10", str_of("x"));
    add(bench, "a", 2, "11", str_of("xy"));
    check_ready(bench, "nothing says that it is complete", "");
    add(bench, "b", 1, "12", str_of("xyz"));
    check_ready(bench, "it is in order of sequence, holes and all", "a2:2 a7:1 ");
    check_str("the position is that of its last event to arrive", buf_str(&bench->assembler.ready.position), "11");
}

static void a_spilled_transaction_is_sorted_and_keeps_its_place(void **state)
{
    enum { LARGE = 5 << 20 };
    Bench *bench = *state;
    char *text = xcalloc(LARGE, 1);

    add(bench, "a", 1, "1", str_of("x"));
    add(bench, "b", 3, "2", (Str){text, LARGE});
    add(bench, "b", 1, "3", (Str){text, LARGE - 1});
    add(bench, "b", 2, "4", str_of("xy"));
    check("it has spilled", bench->assembler.open.entries.has_file);
    add(bench, "c", 1, "5", str_of("x"));
    check_ready(bench, "file and memory read as one", "a1:1 b1:5242879 b2:2 b3:5242880 ");
    check("so much is enough for a commit", assembler_is_full(&bench->assembler));
    free(text);
}

static size_t megabytes_until_full(Bench *bench)
{
    enum { NOTE_BYTES = 1 << 20 };
    char *text = xcalloc(NOTE_BYTES, 1);

    assembler_free(&bench->assembler);
    assembler_init(&bench->assembler, &bench->mirror);
    for (int i = 0; !assembler_is_full(&bench->assembler); i++)
        add(bench, i % 2 ? "a" : "b", 1, "1", (Str){text, NOTE_BYTES});
    check("small transactions need no temporary file", !bench->assembler.ready.entries.has_file);
    free(text);
    return bench->assembler.ready.event_count;
}

static void a_commit_is_larger_where_whole_pages_are_written(void **state)
{
    Bench *bench = *state;

    assert_int_equal(megabytes_until_full(bench), 5);
    bench->sink.writes_whole_pages = true;
    assert_int_equal(megabytes_until_full(bench), 13);
    bench->options.history = (StrList){(const char *[]){"*"}, 1};
    assert_int_equal(megabytes_until_full(bench), 28);
}

static void an_excluded_value_never_reaches_the_spool(void **state)
{
    Bench *bench = *state;
    const char *patterns[] = {"account.note*"};

    bench->options.filter.exclude = (StrList){patterns, 1};
    add(bench, "a", 1, "1", str_of("secret"));

    Str spooled = buf_str(&bench->assembler.open.entries.tail);
    check("the event is there", spooled.len > 0);
    assert_null(memmem(spooled.data, spooled.len, "secret", 6));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_transaction_ends_when_another_key_follows, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_spilled_transaction_is_sorted_and_keeps_its_place, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_commit_is_larger_where_whole_pages_are_written, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_excluded_value_never_reaches_the_spool, set_up, tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
