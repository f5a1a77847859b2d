/* Updates that are written without a look-up: all take effect, or none. */
#include "tests/unit/sinks/target.h"

#include "schema/history/versions.h"
#include "sinks/sql.h"

#define NOON "2026-01-01T12:00:00.000Z"

static Err *const err = &target.err;

/* Sets the subject, in the transaction "mine", which is commit number 5 at noon. */
static void presume(const char *id, const char *subject)
{
    static const char *const version[] = {[COLUMN_TRANSACTION_KEY] = "mine",
                                          [COLUMN_COMMIT_AT] = NOON,
                                          [COLUMN_COMMIT_USER] = "user",
                                          [COLUMN_COMMIT_NUMBER] = "5",
                                          [COLUMN_SEQUENCE_NUMBER] = "1"};
    RowWrite row = row_of(WRITE_PRESUMED, id, SUBJECT, subject);

    for (size_t column = FIRST_VERSION_COLUMN; column <= LAST_VERSION_COLUMN; column++)
        ((Value *)row.values)[column] = value_of(str_of(version[column]));
    expect_ok(sink_write(target.sink, target.table, &row, 1, &target.arena, err));
}

static bool confirm(void)
{
    bool held = false;

    expect_ok(sink_confirm(target.sink, &held, err));
    return held;
}

TEST(one_row_that_is_not_as_presumed_undoes_them_all)
{
    static const struct {
        const char *stored;
        bool holds;
    } cases[] = {
        {"'b', false, NULL, NULL, NULL", true},        {"'b', false, 'other', '2026-01-01T11:59:59Z', 9", true},
        {"'b', false, 'other', '" NOON "', 4", true},  {"'b', false, 'other', '" NOON "', 5", true},
        {"'b', false, 'other', '" NOON "', 6", false}, {"'b', false, 'other', '2026-01-01T12:00:01Z', 1", false},
        {"'b', false, 'other', NULL, NULL", false},    {"'b', false, 'mine', '2026-01-01T11:59:59Z', 1", false},
        {"'b', true, NULL, NULL, NULL", false},        {"'c', false, NULL, NULL, NULL", false},
    };
    start_mirror();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        by_hand(arena_printf(&target.arena,
                             "DELETE FROM \"case\"; INSERT INTO \"case\" (id, isdeleted, _transaction_key, _commit_at,"
                             " _commit_number) VALUES ('a', false, NULL, NULL, NULL), (%s)",
                             cases[i].stored));
        begin();
        presume("a", "new");
        presume("b", "new");
        assert_int_equal(confirm(), cases[i].holds);
        commit();
        expect_rows(target.sink, "SELECT count(*), count(subject) FROM \"case\"", cases[i].holds ? "2|2" : "2|0");
    }
}

TEST(a_refusal_undoes_them_all_and_the_transaction_goes_on)
{
    enum { MORE_THAN_ARE_QUEUED = 1000 };
    RowWrite earlier;

    start_mirror();
    by_hand("INSERT INTO \"case\" (id) VALUES ('a'), ('b'); ALTER TABLE \"case\" ADD CHECK (subject <> 'bad')");
    for (int later = 0; later <= MORE_THAN_ARE_QUEUED; later += MORE_THAN_ARE_QUEUED) {
        begin();
        earlier = row_of(WRITE_UPDATE, "b", SUBJECT, "kept");
        expect_ok(sink_write(target.sink, target.table, &earlier, 1, &target.arena, err));
        presume("a", "fine");
        presume("b", "bad");
        for (int i = 0; i < later; i++)
            presume("a", "fine");
        assert_false(confirm());
        commit();
        expect_rows(target.sink, "SELECT id, subject FROM \"case\" ORDER BY id", "a|~;b|kept");
    }
}

TEST(a_missing_column_is_a_failure_and_no_wrong_presumption)
{
    bool held = false;

    start_mirror();
    by_hand("INSERT INTO \"case\" (id) VALUES ('a'); ALTER TABLE \"case\" DROP subject");
    begin();
    presume("a", "new");
    expect_failure(sink_confirm(target.sink, &held, err), ERR_TARGET, SINK_CHANGED, "subject");
}

/* From the table, in this transaction so far. */
static int64_t rows_read(void)
{
    static const char sql[] = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables"
                              " WHERE relid = quote_ident($1)::regclass";
    int64_t count = 0;

    expect_ok(sql_number(target.sink, QUERY(sql, target.table->name), &count, err));
    return count;
}

TEST(a_plan_made_for_a_table_of_one_row_stays_a_lookup)
{
    start_mirror();
    by_hand("INSERT INTO \"case\" (id) VALUES ('a'); ANALYZE \"case\"");
    begin();
    presume("a", "first");
    assert_true(confirm());
    commit();
    by_hand("INSERT INTO \"case\" (id) SELECT generate_series(1, 5000)");
    begin();

    int64_t before = rows_read();
    presume("4999", "second");
    assert_true(confirm());
    assert_int_equal(rows_read() - before, 1);
}

/* In place of the table, as far as the helpers know. */
static void start_versions_table(void)
{
    Table *layout = versions_layout(target.table, "case__versions", (StrList){0});

    table_free(target.table);
    target.table = layout;
    start_mirror();
}

/* Sets one field, in the transaction "mine" at noon. */
static RowWrite next_version(const char *id, size_t column, const char *text)
{
    RowWrite row = row_of(WRITE_PRESUMED, id, column, text);
    Value *values = (Value *)row.values;

    values[COLUMN_TRANSACTION_KEY] = value_of(str_of("mine"));
    values[COLUMN_COMMIT_USER] = value_null();
    values[versions_column(target.table, VERSION_VALID_FROM)] = value_of(str_of(NOON));
    return row;
}

static bool write_and_confirm(RowWrite *rows, size_t count)
{
    expect_ok(sink_write(target.sink, target.table, rows, count, &target.arena, err));
    return confirm();
}

TEST(the_next_version_carries_over_what_is_not_given)
{
    start_versions_table();
    by_hand("INSERT INTO case__versions (id, _version, _valid_from, subject, amount, _change, _commit_user) VALUES"
            " ('a', 7, '2026-01-01T11:00:00Z', 'old', 1, 'load', 'user'),"
            " ('b', 1, '2026-01-01T13:00:00Z', 'old', 1, 'load', 'user')");

    RowWrite rows[] = {next_version("a", SUBJECT, NULL), next_version("b", AMOUNT, "2.5")};
    ((Value *)rows[0].values)[CLOSED] = value_bool(true);
    ((Value *)rows[0].values)[AMOUNT] = value_of(str_of("1"));
    begin();
    assert_true(write_and_confirm(rows, COUNT_OF(rows)));
    commit();
    expect_rows(target.sink,
                "SELECT id, _version, extract(hour FROM _valid_from), extract(hour FROM _valid_to), subject, amount,"
                " _change, _changed, _transaction_key, _commit_user, _synced_at IS NULL"
                " FROM case__versions ORDER BY id, _version",
                "a|7|11|12|old|1|load|~|~|user|0;a|8|12|~|~|1|update|Closed,Subject|mine|~|0;"
                "b|1|13|13|old|1|load|~|~|user|0;b|2|13|~|old|2.5|update|Amount|mine|~|0");
}

TEST(one_newest_version_that_is_not_as_presumed_undoes_them_all)
{
    static const struct {
        const char *stored;
        bool holds;
    } cases[] = {
        {"'b', false, 'other', NULL, 'old'", true},        {"'b', false, NULL, NULL, NULL", true},
        {"'b', false, 'other', NULL, 'new'", false},       {"'b', false, 'mine', NULL, 'old'", false},
        {"'b', false, 'other', '" NOON "', 'old'", false}, {"'b', true, 'other', NULL, 'old'", false},
        {"'c', false, 'other', NULL, 'old'", false},
    };
    start_versions_table();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RowWrite rows[] = {next_version("a", SUBJECT, "new"), next_version("b", SUBJECT, "new")};

        by_hand(arena_printf(&target.arena,
                             "DELETE FROM case__versions; INSERT INTO case__versions (_version, id, isdeleted,"
                             " _transaction_key, _valid_to, subject) VALUES (1, 'a', false, NULL, NULL, NULL), (1, %s)",
                             cases[i].stored));
        begin();
        assert_int_equal(write_and_confirm(rows, COUNT_OF(rows)), cases[i].holds);
        commit();
        expect_rows(target.sink, "SELECT count(*), count(_synced_at) FROM case__versions",
                    cases[i].holds ? "4|4" : "2|0");
    }
}

TEST(the_newest_version_is_one_lookup_however_many_the_table_has_gained)
{
    start_versions_table();

    RowWrite first = next_version("a", SUBJECT, "first");
    RowWrite second = next_version("b", SUBJECT, "second");
    by_hand("CREATE INDEX ON case__versions (id) WHERE _valid_to IS NULL;"
            " INSERT INTO case__versions (id, _version) VALUES ('a', 1); ANALYZE case__versions");
    begin();
    assert_true(write_and_confirm(&first, 1));
    commit();
    by_hand("INSERT INTO case__versions (id, _version) SELECT 'b', generate_series(1, 5000)");
    begin();

    int64_t before = rows_read();
    assert_true(write_and_confirm(&second, 1));
    assert_in_range(rows_read() - before, 1, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_POSTGRES(one_row_that_is_not_as_presumed_undoes_them_all),
        ON_POSTGRES(a_refusal_undoes_them_all_and_the_transaction_goes_on),
        ON_POSTGRES(a_missing_column_is_a_failure_and_no_wrong_presumption),
        ON_POSTGRES(a_plan_made_for_a_table_of_one_row_stays_a_lookup),
        ON_POSTGRES(the_next_version_carries_over_what_is_not_given),
        ON_POSTGRES(one_newest_version_that_is_not_as_presumed_undoes_them_all),
        ON_POSTGRES(the_newest_version_is_one_lookup_however_many_the_table_has_gained),
    };
    return postgres_is_available() ? cmocka_run_group_tests(tests, NULL, NULL) : 0;
}
