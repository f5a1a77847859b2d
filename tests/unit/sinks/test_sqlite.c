/* What only SQLite targets have: files, loose types, and views that can be broken. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text/text.h"
#include "sinks/open.h"
#include "tests/unit/sinks/target.h"

TEST(files_are_private_and_made_only_by_a_writer)
{
    struct stat file;
    Sink *reader = open_as(SINK_READER);
    expect_ok(!reader->has_mirror && sink_check_rights(reader, &target.err));
    sink_close(reader);
    assert_int_not_equal(stat(target.options.target, &file), 0);

    target.sink = open_as(SINK_WRITER);
    expect_ok(sink_lock(target.sink, &target.err) && stat(target.options.target, &file) == 0);
    assert_int_equal(file.st_size, 0);
    assert_int_equal(file.st_mode & 0777, 0600);
    reopen_mirror();
    expect_rows(target.sink, "PRAGMA journal_mode", "wal");

    sink_close(target.sink);
    target.sink = NULL;
    reader = open_as(SINK_READER);
    assert_true(reader->has_mirror);
    sink_close(reader);
    assert_int_not_equal(stat(arena_printf(&target.arena, "%s-wal", target.options.target), &file), 0);
}

TEST(what_is_no_database_is_left_alone)
{
    static const char *const contents[] = {"x", "Id,Name\n1,two\n"};
    for (size_t i = 0; i < COUNT_OF(contents); i++) {
        Buf after = {0};
        FILE *file = fopen(target.options.target, "w");
        check("the file is written", file && fputs(contents[i], file) >= 0 && fclose(file) == 0);
        expect_failure(sink_open(&target.options, SINK_WRITER, &target.err), ERR_TARGET, SINK_LASTING, "not a SQLite");
        expect_ok(text_read_file(target.options.target, 100, ERR_INPUT, &after, &target.err));
        check_str("untouched", buf_str(&after), contents[i]);
        buf_free(&after);
    }
}

TEST(a_missing_folder_is_named)
{
    target.options.target = arena_printf(&target.arena, "%s/none/mirror.db", target.folder);
    expect_failure(sink_open(&target.options, SINK_WRITER, &target.err), ERR_TARGET, SINK_LASTING, "folder must exist");
    target.sink = open_as(SINK_READER);
    expect_failure(sink_check_rights(target.sink, &target.err), ERR_TARGET, SINK_LASTING, "folder of");
}

TEST(a_removed_file_is_noticed)
{
    start_mirror();
    unlink(target.options.target);
    expect_failure(sink_begin(target.sink, &target.err), ERR_TARGET, SINK_CHANGED, "removed or replaced");
}

TEST(anything_stored_by_hand_reads_as_text)
{
    start_mirror();
    by_hand("INSERT INTO \"case\" (id, amount, closed, subject, due) VALUES ('a', 'lots', 1e999, x'6869', x'')");
    expect_rows(target.sink, "SELECT amount, closed, subject, due FROM \"case\"", "lots|Inf|hi|");
    StrList cells;
    expect_ok(sql_column(target.sink, PLAIN_QUERY("SELECT x'ff0041'"), &target.arena, &cells, &target.err));
    check("bytes become text", utf8_valid_length(str_of(cells.items[0])) > 3 && strchr(cells.items[0], 'A'));
}

TEST(a_trigger_that_ends_the_transaction_is_a_failure)
{
    start_mirror();
    by_hand("CREATE TRIGGER fatal AFTER INSERT ON \"case\" WHEN NEW.id = 'b' BEGIN SELECT RAISE(ROLLBACK, 'no'); END");
    RowWrite rows[] = {row_of(WRITE_INSERT, "a", SUBJECT, "x"), row_of(WRITE_INSERT, "b", SUBJECT, "x")};
    begin();
    expect_failure(sink_write(target.sink, target.table, rows, 2, &target.arena, &target.err), ERR_TARGET, SINK_LASTING,
                   "rolled the whole transaction back");
    assert_false(sink_write(target.sink, target.table, rows, 1, &target.arena, &target.err));
    assert_false(sink_commit(target.sink, &target.err));
    expect_rows(target.sink, "SELECT count(*) FROM \"case\"", "0");
    write_rows(rows, 1);
}

TEST(a_broken_view_does_not_stop_a_change)
{
    start_mirror();
    by_hand("INSERT INTO \"case\" (id, amount) VALUES ('a', 5); CREATE VIEW broken AS SELECT amount FROM gone; "
            "CREATE VIEW star AS SELECT * FROM \"case\"; CREATE VIEW \"as\" AS SELECT id, amount FROM \"case\"; "
            "CREATE TRIGGER adding INSTEAD OF INSERT ON \"as\" BEGIN INSERT INTO \"case\" (id) VALUES (NEW.id); END");
    evolve(DDL_REPLACE_COLUMN, AMOUNT, "amount__old1");
    by_hand("INSERT INTO \"as\" (id) VALUES ('b')");
    expect_rows(target.sink, "SELECT id, v.amount FROM \"as\" v ORDER BY id", "a|5;b|~");
    expect_rows(target.sink, "SELECT amount, amount__old1 FROM star WHERE id = 'a'", "~|5");

    StrList users;
    expect_ok(sink_dependents(target.sink, "case", "amount__old1", &target.arena, &users, &target.err));
    check_text("SELECT * needs no remaking", joined(users), "view as");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_SQLITE(files_are_private_and_made_only_by_a_writer),
        ON_SQLITE(what_is_no_database_is_left_alone),
        ON_SQLITE(a_missing_folder_is_named),
        ON_SQLITE(a_removed_file_is_noticed),
        ON_SQLITE(anything_stored_by_hand_reads_as_text),
        ON_SQLITE(a_trigger_that_ends_the_transaction_is_a_failure),
        ON_SQLITE(a_broken_view_does_not_stop_a_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
