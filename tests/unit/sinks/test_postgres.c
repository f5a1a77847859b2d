/* What only PostgreSQL targets have: roles, sessions, locks on tables, and plans. */
#include "tests/unit/sinks/target.h"

#include "sinks/open.h"
#include "sinks/sql.h"

static Err *const err = &target.err;
static Arena *const arena = &target.arena;

static const char *url_with(const char *option)
{
    const char *url = getenv("SFMIRROR_TEST_POSTGRES");
    return arena_printf(arena, "%s%c%s", url, url && strchr(url, '?') ? '&' : '?', option);
}

/* Each @ stands for the name of the test's schema, which is also that of its role. */
static void administer(const char *sql)
{
    Buf text = {0};
    for (; *sql; sql++) {
        if (*sql == '@')
            sql_add_name(&text, target.options.db_schema);
        else
            buf_add_char(&text, *sql);
    }
    by_hand(buf_text(&text));
    buf_free(&text);
}

static void log_in_as_new_role(void)
{
    char *name = arena_strdup(arena, "");
    for (const char *at = target.options.db_schema; *at; at++)
        name = arena_printf(arena, "%s%%%02x", name, *at);
    administer("CREATE ROLE @ LOGIN");
    target.options.target = url_with(arena_printf(arena, "user=%s", name));
}

static void drop_role(void)
{
    sink_close(target.sink);
    target.sink = NULL;
    administer("DROP OWNED BY @ CASCADE; DROP ROLE @");
}

TEST(failures_to_connect_are_classed)
{
    static const struct {
        const char *option;
        SinkFault fault;
        const char *said;
    } cases[] = {
        {"dbname=absent", SINK_LASTING, "create the database"},
        {"user=absent", SINK_LASTING, "check the role"},
        {"sslmode=odd", SINK_LASTING, "sslmode"},
        {"host=/nonexistent", SINK_PASSING, "server is running"},
        {"dbname=sfmirror_latin", SINK_LASTING, "LATIN1"},
    };
    by_hand("CREATE DATABASE sfmirror_latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SinkOptions options = {.target = url_with(cases[i].option)};
        expect_failure(sink_open(&options, SINK_READER, err), ERR_TARGET, (int)cases[i].fault, cases[i].said);
    }
    by_hand("DROP DATABASE sfmirror_latin WITH (FORCE)");
    expect_failure(sink_open(&(SinkOptions){target.options.target, "pg_x", NULL}, SINK_READER, err), ERR_USAGE, 0,
                   "db_schema");
}

TEST(a_role_needs_only_its_schema_whatever_its_defaults)
{
    log_in_as_new_role();
    administer("ALTER ROLE @ SET DateStyle = 'German'; ALTER ROLE @ SET TimeZone = 'Asia/Tokyo'; "
               "ALTER ROLE @ SET client_encoding = 'LATIN1'; ALTER ROLE @ SET statement_timeout = '1h'");
    target.sink = open_as(SINK_WRITER);
    expect_failure(sink_lock(target.sink, err) && sink_claim(target.sink, "apply", err), ERR_TARGET, SINK_LASTING,
                   "AUTHORIZATION");
    administer("CREATE SCHEMA @");
    expect_failure(sink_claim(target.sink, "apply", err), ERR_TARGET, SINK_LASTING, "GRANT USAGE, CREATE");
    administer("GRANT USAGE, CREATE ON SCHEMA @ TO @");
    reopen_mirror();
    expect_rows(target.sink,
                "SELECT timestamptz '1800-01-02 03:04Z', date '2026-12-25', chr(8364), 1.50, numeric 'NaN', "
                "current_setting('statement_timeout')",
                "1800-01-02T03:04:00.000Z|2026-12-25|\xe2\x82\xac|1.5|NaN|0");

    administer("ALTER ROLE @ SET default_transaction_read_only = on");
    Sink *reader = open_as(SINK_READER);
    expect_failure(sink_check_rights(reader, err), ERR_TARGET, SINK_PASSING, "read-only");
    sink_close(reader);
    drop_role();
}

TEST(a_monitor_opens_with_few_rights)
{
    start_mirror();
    log_in_as_new_role();
    expect_failure(sink_open(&target.options, SINK_READER, err), ERR_TARGET, SINK_LASTING, "GRANT USAGE");
    administer("GRANT USAGE, CREATE ON SCHEMA @ TO @; GRANT SELECT ON _sfmirror_checkpoint TO @; "
               "GRANT SELECT (amount) ON \"case\" TO @");
    Sink *monitor = open_as(SINK_READER);
    StrList users;
    expect_rows(monitor, "SELECT count(*) FROM _sfmirror_checkpoint", "0");
    expect_failure(sink_check_rights(monitor, err), ERR_TARGET, SINK_LASTING, "OWNER TO");
    expect_ok(sink_dependents(monitor, "case", "amount", arena, &users, err));
    check_text("a column's grant", joined(users), arena_printf(arena, "grant to %s", target.options.db_schema));
    administer("GRANT SELECT (id) ON \"case\" TO @; INSERT INTO \"case\" (id, amount) VALUES ('a', 7)");
    Fetch fetch = fetch_of("a", AMOUNT);
    expect_ok(sink_fetch(monitor, &fetch, arena, err));
    check_str("rights to columns are enough to fetch them", value_str(fetch.rows[0][AMOUNT]), "7");
    sink_close(monitor);
    drop_role();
}

TEST(blocked_ddl_names_the_blocker)
{
    start_mirror();
    by_hand("SET application_name = 'report'; BEGIN; SELECT * FROM \"case\"");
    evolve(DDL_ENSURE_TABLE, 0, NULL); /* nothing is missing, so it needs no lock */
    table_add(target.table, &(Field){.name = "Later", .type = TYPE_TEXT});
    begin();
    expect_failure(sink_evolve(target.sink, &(Ddl){.kind = DDL_ENSURE_TABLE, .table = target.table}, err), ERR_TARGET,
                   SINK_BLOCKED, arena_printf(arena, "pid %d (role ", PQbackendPID(target.postgres)));
    check_contains("its application", err->message, "application report");
    sink_rollback(target.sink);
    by_hand("COMMIT");
    evolve(DDL_ENSURE_TABLE, 0, NULL);
    evolve(DDL_COMMENT, SUBJECT, NULL);
    expect_rows(target.sink, "SELECT col_description('\"case\"'::regclass, 3), count(later) FROM \"case\"",
                "It's \\ here|0");
}

TEST(a_lost_session_passes)
{
    StrList backend;
    start_mirror();
    begin();
    expect_ok(sql_column(target.sink, PLAIN_QUERY("SELECT pg_backend_pid()"), arena, &backend, err));
    by_hand(arena_printf(arena, "SELECT pg_terminate_backend(%s, 60000)", backend.items[0]));
    expect_failure(sink_commit(target.sink, err), ERR_TARGET, SINK_PASSING, "PostgreSQL");
    expect_failure(sink_begin(target.sink, err), ERR_TARGET, SINK_PASSING, "closed");
    reopen_mirror();
}

TEST(a_failed_transaction_does_not_pass_for_committed)
{
    start_mirror();
    begin();
    assert_false(sql_number(target.sink, QUERY("SELECT $1::int", "hush"), &(int64_t){0}, err));
    assert_null(strstr(err->message, "hush"));
    expect_failure(sink_commit(target.sink, err), ERR_TARGET, SINK_LASTING, "cannot be committed");
    begin();
}

TEST(size_and_deferred_constraints_refuse_rows)
{
    while (target.table->column_count < 600)
        table_add(target.table,
                  &(Field){.name = arena_printf(arena, "f%zu", target.table->column_count), .type = TYPE_TEXT});
    start_mirror();
    by_hand("ALTER TABLE \"case\" ADD CONSTRAINT owned FOREIGN KEY (owner) REFERENCES \"case\" INITIALLY DEFERRED");
    Value *large = arena_calloc(arena, target.table->column_count, sizeof(Value));
    for (size_t column = OWNER + 1; column < target.table->column_count; column++)
        large[COLUMN_ID] = large[column] = value_of(str_of("eighteen letters.."));
    RowWrite rows[] = {{.kind = WRITE_INSERT, .values = large},
                       row_of(WRITE_INSERT, "a", OWNER, "none"),
                       row_of(WRITE_INSERT, "b", OWNER, "b")};
    write_rows(rows, COUNT_OF(rows));
    check_contains("size", str_of(rows[0].refusal).data, "row is too big");
    check_contains("a foreign key", str_of(rows[1].refusal).data, "constraint owned");
    expect_rows(target.sink, "SELECT id FROM \"case\"", "b");
}

static void expect_lookups_once_the_table_has_grown(const char *analysis)
{
    start_mirror();
    by_hand(analysis);
    RowWrite row = row_of(WRITE_UPDATE, "a", SUBJECT, "x"), gone = row_of(WRITE_DELETE, "7", SUBJECT, NULL);
    Fetch fetch = fetch_of("a", SUBJECT);
    begin();
    for (int round = 0; round < 2; round++) {
        expect_ok(sink_write(target.sink, target.table, (RowWrite[]){row, gone}, 2, arena, err) &&
                  sink_fetch(target.sink, &fetch, arena, err));
        RowWrite fetched = fetched_row_of("a", SUBJECT, "y");
        expect_ok(sink_write(target.sink, target.table, &fetched, 1, arena, err));
        if (round == 0)
            by_hand("INSERT INTO \"case\" (id) SELECT generate_series(1, 5000)");
    }
    expect_rows(
        target.sink,
        "SELECT seq_tup_read + idx_tup_fetch < 20 FROM pg_stat_xact_user_tables WHERE relid = '\"case\"'::regclass",
        "1");
}

TEST(plans_made_for_an_empty_table_stay_lookups)
{
    expect_lookups_once_the_table_has_grown("VACUUM ANALYZE \"case\"");
}

TEST(plans_made_for_a_table_of_one_row_stay_lookups)
{
    expect_lookups_once_the_table_has_grown("INSERT INTO \"case\" (id) VALUES ('a'); ANALYZE \"case\"");
}

static int64_t index_entries_read(void)
{
    static const char sql[] = "SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid)) FROM pg_index";
    int64_t entries = 0;

    expect_ok(sql_number(target.sink, PLAIN_QUERY(sql), &entries, err));
    return entries;
}

/* The tables have never been analyzed, as during a load, and are larger than the cache. */
TEST(a_query_with_a_limit_reads_no_more_of_a_large_table)
{
    enum { FEW_WITH_THE_CATALOGUE = 5000 };
    static const char *const queries[] = {
        "SELECT count(*) FROM (SELECT 1 FROM \"case\" LIMIT $1) AS few",
        "SELECT count(*) FROM (SELECT * FROM \"case\" WHERE id > '' ORDER BY id LIMIT $1) AS few",
        "SELECT count(*) FROM (SELECT id FROM _sfmirror_deleted WHERE object = 'Case' ORDER BY id LIMIT $1) AS few",
    };
    start_mirror();
    by_hand("INSERT INTO \"case\" (id) SELECT generate_series(1, 20000); INSERT INTO _sfmirror_deleted"
            " (object, id, _synced_at) SELECT 'Case', generate_series(1, 20000), now()");
    begin();
    expect_ok(sql_run(target.sink, PLAIN_QUERY("SET effective_cache_size = 1"), err));
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        int64_t before = index_entries_read(), rows = 0;

        expect_ok(sql_number(target.sink, QUERY(queries[i], "10"), &rows, err));
        assert_int_equal(rows, 10);
        assert_in_range(index_entries_read() - before, rows, FEW_WITH_THE_CATALOGUE);
    }
    expect_rows(target.sink, "SHOW enable_bitmapscan", "on");
}

TEST(a_row_may_refer_to_one_that_the_same_write_inserts)
{
    start_mirror();
    by_hand(
        "INSERT INTO \"case\" (id) VALUES ('child'); ALTER TABLE \"case\" ADD FOREIGN KEY (owner) REFERENCES \"case\"");
    RowWrite rows[] = {fetched_row_of("child", OWNER, "parent"), row_of(WRITE_INSERT, "parent", SUBJECT, "new")};
    write_rows(rows, COUNT_OF(rows));
    expect_rows(target.sink, "SELECT id, owner FROM \"case\" ORDER BY id", "child|parent;parent|~");
}

TEST(a_row_that_was_fetched_is_updated_without_a_second_search)
{
    static const char searches[] = "SELECT idx_scan FROM pg_stat_xact_user_tables WHERE relid = '\"case\"'::regclass";
    int64_t before = 0, after = 0;
    start_mirror();
    by_hand("INSERT INTO \"case\" (id) SELECT generate_series(1, 5000); ANALYZE \"case\"");
    begin();
    RowWrite row = fetched_row_of("4999", SUBJECT, "x");
    expect_ok(sql_number(target.sink, PLAIN_QUERY(searches), &before, err) &&
              sink_write(target.sink, target.table, &row, 1, arena, err) &&
              sql_number(target.sink, PLAIN_QUERY(searches), &after, err));
    assert_int_equal(after, before);
    expect_rows(target.sink, "SELECT id FROM \"case\" WHERE subject = 'x'", "4999");
}

TEST(a_failed_prefetch_is_not_taken_for_a_refused_row)
{
    start_mirror();
    by_hand("ALTER TABLE \"case\" DROP amount");
    Fetch fetch = fetch_of("a", AMOUNT);
    RowWrite row = row_of(WRITE_UPDATE, "b", SUBJECT, "x");
    begin();
    expect_failure(sink_prefetch(target.sink, &fetch, err) &&
                       sink_write(target.sink, target.table, &row, 1, arena, err),
                   ERR_TARGET, SINK_CHANGED, "amount");
}

TEST(a_column_of_another_type_does_not_misread_a_copy)
{
    enum { ROWS = 100 };
    RowWrite rows[ROWS];
    start_mirror();
    by_hand("ALTER TABLE \"case\" ALTER amount TYPE float8");
    /* In binary, a date would pass for an integer. */
    by_hand("ALTER TABLE \"case\" ALTER due TYPE integer USING NULL");
    for (size_t i = 0; i < ROWS; i++)
        rows[i] = row_of(WRITE_INSERT, arena_printf(arena, "%zu", i), DUE, "2026-12-25");
    begin();
    assert_false(sink_write(target.sink, target.table, rows, ROWS, arena, err));
    sink_rollback(target.sink);
    for (size_t i = 0; i < ROWS; i++)
        rows[i] = row_of(WRITE_INSERT, arena_printf(arena, "%zu", i), AMOUNT, "0.5");
    write_rows(rows, ROWS);
    expect_rows(target.sink, "SELECT sum(amount), count(due) FROM \"case\"", "50|0");
}

TEST(a_restore_of_everything_replaces_nothing)
{
    TableFacts before, after;
    start_mirror();
    expect_ok(sink_inspect(target.sink, "case", NULL, arena, &before, err));
    administer("DROP SCHEMA @ CASCADE");
    reopen_mirror();
    evolve(DDL_ENSURE_TABLE, 0, NULL);
    expect_ok(sink_inspect(target.sink, "case", before.identity, arena, &after, err));
    assert_false(after.replaced || text_equal(before.identity, after.identity));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_POSTGRES(failures_to_connect_are_classed),
        ON_POSTGRES(a_role_needs_only_its_schema_whatever_its_defaults),
        ON_POSTGRES(a_monitor_opens_with_few_rights),
        ON_POSTGRES(blocked_ddl_names_the_blocker),
        ON_POSTGRES(a_lost_session_passes),
        ON_POSTGRES(a_failed_transaction_does_not_pass_for_committed),
        ON_POSTGRES(size_and_deferred_constraints_refuse_rows),
        ON_POSTGRES(plans_made_for_an_empty_table_stay_lookups),
        ON_POSTGRES(plans_made_for_a_table_of_one_row_stay_lookups),
        ON_POSTGRES(a_query_with_a_limit_reads_no_more_of_a_large_table),
        ON_POSTGRES(a_row_may_refer_to_one_that_the_same_write_inserts),
        ON_POSTGRES(a_row_that_was_fetched_is_updated_without_a_second_search),
        ON_POSTGRES(a_failed_prefetch_is_not_taken_for_a_refused_row),
        ON_POSTGRES(a_column_of_another_type_does_not_misread_a_copy),
        ON_POSTGRES(a_restore_of_everything_replaces_nothing),
    };
    return postgres_is_available() ? cmocka_run_group_tests(tests, NULL, NULL) : 0;
}
