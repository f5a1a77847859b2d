/* What sink.h promises, tried on both databases. */
#include <unistd.h>

#include "sinks/open.h"
#include "tests/unit/sinks/target.h"

static Err *const err = &target.err;
static Arena *const arena = &target.arena;

static const char *numbered(size_t number)
{
    return arena_printf(arena, "n%05zu", number);
}

static TableFacts inspect(const char *name, const char *identity)
{
    TableFacts facts;
    expect_ok(sink_inspect(target.sink, name, identity, arena, &facts, err));
    return facts;
}

TEST(nothing_is_written_before_the_claim)
{
    target.sink = open_as(SINK_WRITER);
    expect_failure(sink_claim(target.sink, "apply", err), ERR_TARGET, SINK_LASTING, "lock");
    expect_ok(sink_lock(target.sink, err) && sink_lock(target.sink, err) && sink_check_rights(target.sink, err));
    begin();
    assert_false(target.sink->has_mirror || inspect("_sfmirror_writer", NULL).exists);
    assert_false(sink_query(target.sink, PLAIN_QUERY("CREATE TABLE early (id text)"), arena, &(QueryResult){0}, err));
    sink_rollback(target.sink);

    expect_ok(sink_claim(target.sink, "apply", err));
    assert_true(target.sink->has_mirror);
    reopen_mirror();
    expect_rows(target.sink, "SELECT epoch, commits, command FROM _sfmirror_writer", "2|0|follow");
    expect_rows(target.sink, "SELECT min(version) FROM _sfmirror_migration", "1");
}

TEST(a_second_writer_is_told_who_the_first_is)
{
    Sink *second = open_as(SINK_WRITER);
    claim_target();
    expect_failure(sink_lock(second, err), ERR_LOCKED, 0, arena_printf(arena, "follow, pid %d on", (int)getpid()));
    sink_close(target.sink);
    target.sink = second;
    expect_ok(sink_lock(second, err));
    assert_true(second->has_mirror);
}

TEST(a_newer_mirror_is_refused)
{
    claim_target();
    sink_close(target.sink);
    target.sink = open_as(SINK_WRITER);
    by_hand("INSERT INTO _sfmirror_migration VALUES (999, '2030-01-01')");
    expect_failure(sink_open(&target.options, SINK_READER, err), ERR_TARGET, SINK_LASTING, "newer release");
    expect_failure(sink_lock(target.sink, err), ERR_TARGET, SINK_LASTING, "newer release");
}

TEST(begin_notices_what_became_of_the_mirror)
{
    static const struct {
        const char *change;
        ErrKind kind;
        int fault;
        const char *said;
    } cases[] = {
        {"UPDATE _sfmirror_writer SET epoch = epoch + 1, holder = 'the other'", ERR_LOCKED, 0, "the other"},
        {"UPDATE _sfmirror_writer SET commits = commits - 1", ERR_TARGET, SINK_CHANGED, "rewound"},
        {"UPDATE _sfmirror_writer SET epoch = epoch - 1", ERR_TARGET, SINK_CHANGED, "restored"},
        {"DROP TABLE _sfmirror_writer", ERR_TARGET, SINK_CHANGED, "_sfmirror_writer"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        reopen_mirror();
        begin();
        sink_rollback(target.sink);
        begin();
        commit();
        by_hand(cases[i].change);
        expect_failure(sink_begin(target.sink, err), cases[i].kind, cases[i].fault, cases[i].said);
    }
}

TEST(commit_times_rise_though_the_clock_does_not)
{
    start_mirror();
    by_hand("UPDATE _sfmirror_writer SET synced_at = '2999-12-31T23:59:59.998Z'");
    RowWrite rows[] = {row_of(WRITE_INSERT, "a", SUBJECT, "x"), row_of(WRITE_INSERT, "b", SUBJECT, "x")};
    write_rows(&rows[0], 1);
    write_rows(&rows[1], 1);
    expect_rows(target.sink, "SELECT _synced_at FROM \"case\" ORDER BY id",
                "2999-12-31T23:59:59.999Z;3000-01-01T00:00:00.000Z");
}

TEST(a_reader_has_a_snapshot_and_a_guest_may_write)
{
    start_mirror();
    Sink *reader = open_as(SINK_READER), *guest = open_as(SINK_GUEST);
    const Query *insert = QUERY("INSERT INTO \"case\" (id) VALUES ($1)", "a");
    expect_ok(sink_begin(reader, err));
    expect_ok(sink_begin(guest, err) && sql_run(guest, insert, err) && sink_commit(guest, err));
    expect_rows(reader, "SELECT count(*) FROM \"case\"", "0");
    expect_ok(sink_commit(reader, err) && sink_check_rights(reader, err));
    expect_rows(reader, "SELECT count(*) FROM \"case\"", "1");
    assert_false(sql_run(reader, PLAIN_QUERY("DELETE FROM \"case\""), err) || sink_lock(reader, err));
    sink_close(reader);
    sink_close(guest);
    begin();
}

TEST(queries_bind_by_number_and_run_many_times)
{
    enum { RUNS = 2500 };
    const char **ids = arena_calloc(arena, RUNS, sizeof(char *));
    QueryResult result;
    for (size_t i = 0; i < RUNS; i++)
        ids[i] = numbered(i);
    start_mirror();
    begin();
    expect_ok(
        sink_query(target.sink, &(Query){"INSERT INTO \"case\" (id) VALUES ($1)", ids, 1, RUNS}, arena, &result, err));
    assert_int_equal(result.changed, RUNS);
    expect_ok(sql_run(target.sink,
                      QUERY("UPDATE \"case\" SET subject = $3, amount = $2, due = $4 WHERE id IN "
                            "(SELECT value FROM json_each($1))",
                            "[\"n00001\",\"n00002\"]", "1.5", "007", NULL),
                      err));
    commit();
    expect_rows(target.sink, "SELECT id, subject, amount, due FROM \"case\" WHERE amount > 0 ORDER BY id",
                "n00001|007|1.5|~;n00002|007|1.5|~");
}

TEST(a_failure_that_was_not_waited_for_is_no_refusal)
{
    start_mirror();
    RowWrite row = row_of(WRITE_INSERT, "a", SUBJECT, "x");
    begin();
    assert_false(sql_run(target.sink, PLAIN_QUERY("INSERT INTO \"case\" (id) VALUES ('hush'), ('hush')"), err) &&
                 sink_write(target.sink, target.table, &row, 1, arena, err));
    assert_null(strstr(err->message, "hush"));
    sink_rollback(target.sink);
    write_rows(&row, 1);
    expect_rows(target.sink, "SELECT id FROM \"case\"", "a");
}

TEST(values_come_back_as_they_went_in)
{
    static const struct {
        const char *why;
        size_t column;
        const char *text;
    } cases[] = {
        {"text is never guessed to be a number", SUBJECT, "1.50"},
        {"COPY's NULL", SUBJECT, "\\N"},
        {"separators and quotes", SUBJECT, "a\tb\r\n\\.\n\"{,}' \xf0\x9f\x98\x80"},
        {"the word", SUBJECT, "NULL"},
        {"a cleared value", SUBJECT, NULL},
        {"an integer that is no double", AMOUNT, "9007199254740993"},
        {"a fraction", AMOUNT, "-0.1"},
        {"no exponent when small", AMOUNT, "0.000000000000000001"},
        {"no exponent when large", AMOUNT, "100000000000000000000"},
        {"zero", AMOUNT, "0"},
        {"whole groups of four digits", AMOUNT, "-12345678.9012"},
        {"a digit past a group on each side", AMOUNT, "10000.00001"},
        {"true", CLOSED, "1"},
        {"false", CLOSED, "0"},
        {"an early date", DUE, "0001-01-01"},
        {"a time keeps its zeros", SLOT, "08:15:30.000"},
        {"an early instant", SEEN, "0099-12-31T23:59:59.250Z"},
        {"the last instant", SEEN, "9999-12-31T23:59:59.999Z"},
        {"a commit number", COLUMN_COMMIT_NUMBER, "9223372036854775807"},
    };
    static const size_t batch_sizes[] = {1, 100};
    start_mirror();
    for (size_t i = 0; i < COUNT_OF(cases) * COUNT_OF(batch_sizes); i++) {
        size_t which = i % COUNT_OF(cases), size = batch_sizes[i / COUNT_OF(cases)], column = cases[which].column;
        RowWrite *rows = arena_calloc(arena, size, sizeof(RowWrite));
        for (size_t k = 0; k < size; k++)
            rows[k] = row_of(WRITE_INSERT, numbered(100 * i + k), column, cases[which].text);
        write_rows(rows, size);

        Fetch fetch = fetch_of("", column);
        fetch.ids = (Str[]){str_of("none"), str_of(numbered(100 * i))};
        fetch.id_count = 2;
        expect_ok(sink_fetch(target.sink, &fetch, arena, err));
        Value **found = fetch.rows;
        check("only what exists is found", !found[0] && found[1] && found[1][OWNER].kind == VALUE_ABSENT);
        Value value = found[1][column];
        check_text(cases[which].why, value.kind == VALUE_NULL ? NULL : arena_text(arena, value_str(value)),
                   cases[which].text);
    }
}

TEST(each_prefetch_gives_its_own_rows)
{
    static const char *const ids[] = {"a", "b", "c", "d"};
    Fetch fetches[COUNT_OF(ids)];
    start_mirror();
    by_hand("INSERT INTO \"case\" (id, subject) VALUES ('a', 'a'), ('b', 'b'), ('c', 'c'), ('d', 'd')");
    begin();
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        fetches[i] = fetch_of(ids[i], SUBJECT);
        expect_ok(sink_prefetch(target.sink, &fetches[i], err));
    }
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        RowWrite row = row_of(WRITE_UPDATE, ids[i], SUBJECT, "written");
        expect_ok(sink_fetch(target.sink, &fetches[i], arena, err));
        check_str("also past the two that are kept", value_str(fetches[i].rows[0][SUBJECT]), ids[i]);
        expect_ok(sink_write(target.sink, target.table, &row, 1, arena, err));
    }
    expect_ok(sink_prefetch(target.sink, &fetches[0], err)); /* and never claimed */
    commit();
    expect_rows(target.sink, "SELECT count(*) FROM \"case\" WHERE subject = 'written'", "4");
}

TEST(an_address_that_is_out_of_date_misleads_no_write)
{
    start_mirror();
    by_hand("INSERT INTO \"case\" (id) VALUES ('gone'), ('kept'), ('moved'), ('other'), ('swapped')");
    RowWrite rows[] = {fetched_row_of("gone", SUBJECT, "1"), fetched_row_of("kept", SUBJECT, "2"),
                       fetched_row_of("moved", SUBJECT, "3"), fetched_row_of("swapped", SUBJECT, "4")};
    rows[3].address = fetched_row_of("other", SUBJECT, NULL).address;
    by_hand("DELETE FROM \"case\" WHERE id = 'gone'; UPDATE \"case\" SET amount = 7 WHERE id = 'moved'");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        write_rows(&rows[i], 1);
        assert_null(rows[i].refusal);
    }
    expect_rows(target.sink, "SELECT id, subject, amount FROM \"case\" ORDER BY id",
                "gone|1|~;kept|2|~;moved|3|7;other|~|~;swapped|4|~");
}

TEST(writes_upsert_whatever_was_believed)
{
    start_mirror();
    RowWrite first[] = {row_of(WRITE_INSERT, "a", SUBJECT, "kept"), row_of(WRITE_UPDATE, "b", SUBJECT, "cleared"),
                        row_of(WRITE_INSERT, "c", SUBJECT, "deleted")};
    write_rows(first, COUNT_OF(first));
    RowWrite second[] = {row_of(WRITE_INSERT, "a", AMOUNT, "1"),   row_of(WRITE_UPDATE, "b", SUBJECT, NULL),
                         row_of(WRITE_DELETE, "c", SUBJECT, NULL), row_of(WRITE_DELETE, "none", SUBJECT, NULL),
                         row_of(WRITE_UPDATE, "a", AMOUNT, "2"),   row_of(WRITE_INSERT, "c", COLUMN_IS_DELETED, "1")};
    write_rows(second, COUNT_OF(second));
    expect_rows(target.sink, "SELECT id, isdeleted, subject, amount FROM \"case\" ORDER BY id",
                "a|0|kept|2;b|0|~|~;c|1|~|~");
}

TEST(rows_of_common_and_of_rare_shapes_are_all_written)
{
    enum { ROWS = 210 };
    RowWrite rows[ROWS];
    start_mirror();
    for (size_t i = 0; i < ROWS; i++)
        rows[i] = row_of(WRITE_INSERT, numbered(i), SUBJECT, "kept");
    write_rows(rows, ROWS);
    for (size_t i = 0; i < ROWS; i++)
        rows[i] = row_of(WRITE_UPDATE, numbered(i), i % 21 == 0 ? CLOSED : i % 2 ? AMOUNT : OWNER, "1");
    rows[0] = row_of(WRITE_UPDATE, numbered(0), SUBJECT, NULL);
    write_rows(rows, ROWS);
    expect_rows(target.sink, "SELECT count(subject), count(closed), count(amount), count(owner) FROM \"case\"",
                "209|9|100|100");
}

TEST(refused_rows_leave_the_others_written)
{
    enum { ROWS = 3000, DUPLICATE = 1500, RAISED = 1501, SKIPPED = 2999 };
    start_mirror();
    by_hand("CREATE UNIQUE INDEX mine ON \"case\" (subject); INSERT INTO \"case\" (id, amount) VALUES ('n00005', 7)");
    by_hand(
        target.is_postgres
            ? "CREATE FUNCTION picky() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.subject = 'hush' THEN "
              "RAISE 'no %', NEW.subject USING ERRCODE = '42000'; END IF; IF NEW.subject = 'skip' THEN RETURN NULL; "
              "END IF; RETURN NEW; END $$; "
              "CREATE TRIGGER picky BEFORE INSERT ON \"case\" FOR EACH ROW EXECUTE FUNCTION picky()"
            : "CREATE TRIGGER picky BEFORE INSERT ON \"case\" BEGIN SELECT CASE NEW.subject "
              "WHEN 'hush' THEN RAISE(ABORT, 'no hush') WHEN 'skip' THEN RAISE(IGNORE) END; END");
    RowWrite *rows = arena_calloc(arena, ROWS, sizeof(RowWrite));
    for (size_t i = 0; i < ROWS; i++)
        rows[i] = row_of(WRITE_INSERT, numbered(i), SUBJECT, arena_printf(arena, "hush %zu", i == DUPLICATE ? 0 : i));
    rows[RAISED] = row_of(WRITE_INSERT, numbered(RAISED), SUBJECT, "hush");
    rows[SKIPPED] = row_of(WRITE_INSERT, numbered(SKIPPED), SUBJECT, "skip");
    write_rows(rows, ROWS);
    for (size_t i = 0; i < ROWS; i++) {
        assert_int_equal(rows[i].refusal != NULL, i == DUPLICATE || i == RAISED || i == SKIPPED);
        check("a refusal quotes no value", !rows[i].refusal || !strstr(rows[i].refusal, "hush"));
    }
    expect_rows(target.sink, "SELECT count(subject), sum(amount) FROM \"case\"", "2997|7");
}

static void widen(size_t columns, FieldType type)
{
    while (target.table->column_count < columns)
        table_add(target.table, &(Field){.name = numbered(target.table->column_count), .type = type});
}

TEST(wide_tables_work_up_to_the_limit)
{
    enum { WIDTH = 850, ROWS = 400 };
    widen(WIDTH, TYPE_NUMBER);
    start_mirror();
    RowWrite rows[ROWS];
    /* Enough sets of columns to overflow the caches of statements. */
    for (size_t round = 0; round < 8; round++) {
        for (size_t i = 0; i < ROWS; i++) {
            Value *values = arena_calloc(arena, WIDTH, sizeof(Value));
            values[COLUMN_ID] = value_of(str_of(numbered(i)));
            for (size_t column = OWNER + 1 + round + i; column < WIDTH; column += 7 + round)
                values[column] = value_of(str_of("3"));
            values[AMOUNT] = value_from_int64((int64_t)round, arena);
            rows[i] = (RowWrite){.kind = round ? WRITE_UPDATE : WRITE_INSERT, .values = values};
        }
        write_rows(rows, ROWS);
    }
    expect_rows(target.sink, "SELECT count(*), min(amount), max(n00849) FROM \"case\"", "400|7|3");

    widen(target.sink->max_columns + 1, TYPE_TEXT);
    begin();
    expect_failure(sink_evolve(target.sink, &(Ddl){.kind = DDL_ENSURE_TABLE, .table = target.table}, err), ERR_TARGET,
                   SINK_LASTING, "`exclude`");
}

TEST(a_table_keeps_its_identity_until_it_is_replaced)
{
    start_mirror();
    TableFacts facts = inspect("case", NULL);
    check_text("the order", joined(facts.columns),
               "id,isdeleted,subject,amount,closed,due,slot,seen,owner,_synced_at,_transaction_key,_commit_at,"
               "_commit_user,_commit_number,_sequence_number");
    widen(OWNER + 2, TYPE_TEXT);
    evolve(DDL_ENSURE_TABLE, 0, NULL);
    evolve(DDL_REPLACE_COLUMN, AMOUNT, "amount__old1");
    evolve(DDL_COMMENT, SUBJECT, NULL);
    evolve(DDL_ANALYZE, 0, NULL);
    by_hand("VACUUM");
    assert_false(inspect("case", facts.identity).replaced);
    assert_int_equal(inspect("case", NULL).columns.count, facts.columns.count + 2);

    RowWrite row = row_of(WRITE_INSERT, "a", AMOUNT, "1");
    by_hand("ALTER TABLE \"case\" RENAME TO backup; CREATE VIEW account AS SELECT 1 AS id");
    assert_true(!inspect("case", NULL).exists && inspect("account", NULL).exists);
    begin();
    expect_failure(sink_write(target.sink, target.table, &row, 1, arena, err), ERR_TARGET, SINK_CHANGED, "case");
    sink_rollback(target.sink);

    by_hand("CREATE TABLE \"case\" AS SELECT id, subject FROM backup");
    facts = inspect("case", facts.identity);
    assert_true(facts.replaced);
    Fetch fetch = fetch_of("a", AMOUNT);
    expect_failure(sink_fetch(target.sink, &fetch, arena, err), ERR_TARGET, SINK_CHANGED, "amount");
    evolve(DDL_ENSURE_TABLE, 0, NULL);
    assert_false(inspect("case", facts.identity).replaced);
    write_rows(&row, 1);
    write_rows(&row, 1);
    expect_rows(target.sink, "SELECT id, amount FROM \"case\"", "a|1");
}

TEST(views_and_indexes_stay_with_a_replaced_column)
{
    static const struct {
        const char *why, *select;
    } views[] = {
        {"plain", "SELECT id, amount FROM \"case\" -- as noted"},
        {"stacked", "SELECT amount FROM plain"},
        {"aliased", "SELECT c.amount AS amount FROM \"case\" c WHERE amount > 0"},
        {"nested", "SELECT \"amount\" FROM (SELECT amount FROM \"case\") AS sub"},
        {"common", "WITH rich AS (SELECT amount FROM \"case\") SELECT amount FROM rich"},
        {"starred", "SELECT * FROM (SELECT id, amount FROM \"case\") AS sub"},
    };
    start_mirror();
    evolve(DDL_INDEX, AMOUNT, NULL);
    by_hand("INSERT INTO \"case\" (id, amount) VALUES ('a', 5); CREATE VIEW other AS SELECT subject FROM \"case\"; "
            "CREATE INDEX direct ON \"case\" (due, amount); CREATE INDEX doubled ON \"case\" ((amount * 2)); "
            "CREATE INDEX unrelated ON \"case\" (subject)");
    for (size_t i = 0; i < COUNT_OF(views); i++)
        by_hand(arena_printf(arena, "CREATE VIEW %s AS %s", views[i].why, views[i].select));

    table_set_field(target.table, AMOUNT, &(Field){.name = "Amount", .type = TYPE_TEXT});
    for (int copy = 1; copy <= 2; copy++) {
        evolve(DDL_REPLACE_COLUMN, AMOUNT, arena_printf(arena, "amount__old%d", copy));
        RowWrite row = row_of(WRITE_UPDATE, "a", AMOUNT, "05");
        write_rows(&row, 1);
        expect_rows(target.sink, "SELECT amount, amount__old1 FROM \"case\"", "05|5");
        for (size_t i = 0; i < COUNT_OF(views); i++)
            expect_rows(target.sink, arena_printf(arena, "SELECT v.amount FROM %s v", views[i].why), "5");
    }

    StrList users;
    by_hand("DROP VIEW aliased; DROP VIEW nested; DROP VIEW common; DROP VIEW starred");
    expect_ok(sink_dependents(target.sink, "case", "amount__old1", arena, &users, err));
    check(joined(users), users.count == 3 && strlist_has(users, "view plain") && strlist_has(users, "index direct") &&
                             strlist_has(users, "index doubled"));

    evolve(DDL_INDEX, AMOUNT, NULL);
    evolve(DDL_INDEX, AMOUNT, NULL);
    assert_true(inspect("_sfmirror_index_case_amount_2", NULL).exists);
    assert_false(inspect("_sfmirror_index_case_amount_3", NULL).exists);
}

TEST(a_wait_can_be_cancelled)
{
    start_mirror();
    cancel_raise(target.cancel);
    begin(); /* what does not have to wait still works */
    commit();
    by_hand("BEGIN; UPDATE _sfmirror_writer SET holder = 'held'");
    expect_failure(sink_begin(target.sink, err), ERR_TARGET, SINK_PASSING, "");
}

#define CONTRACT(on)                                                                                                   \
    on(nothing_is_written_before_the_claim), on(a_second_writer_is_told_who_the_first_is),                             \
        on(a_newer_mirror_is_refused), on(begin_notices_what_became_of_the_mirror),                                    \
        on(commit_times_rise_though_the_clock_does_not), on(a_reader_has_a_snapshot_and_a_guest_may_write),            \
        on(queries_bind_by_number_and_run_many_times), on(a_failure_that_was_not_waited_for_is_no_refusal),            \
        on(values_come_back_as_they_went_in), on(each_prefetch_gives_its_own_rows),                                    \
        on(an_address_that_is_out_of_date_misleads_no_write), on(writes_upsert_whatever_was_believed),                 \
        on(refused_rows_leave_the_others_written), on(wide_tables_work_up_to_the_limit),                               \
        on(a_table_keeps_its_identity_until_it_is_replaced), on(views_and_indexes_stay_with_a_replaced_column),        \
        on(a_wait_can_be_cancelled), on(rows_of_common_and_of_rare_shapes_are_all_written)

int main(void)
{
    const struct CMUnitTest sqlite[] = {CONTRACT(ON_SQLITE)}, postgres[] = {CONTRACT(ON_POSTGRES)};
    int failed = cmocka_run_group_tests(sqlite, NULL, NULL);
    return failed + (postgres_is_available() ? cmocka_run_group_tests(postgres, NULL, NULL) : 0);
}
