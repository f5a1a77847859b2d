/* Makes and removes the tests' targets. */
#include "tests/unit/sinks/target.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "sinks/open.h"

Target target;

static void set_up(bool is_postgres)
{
    static const Field fields[] = {
        {.name = "Subject", .type = TYPE_TEXT, .label = "It's \\ here"},
        {.name = "Amount", .type = TYPE_NUMBER},
        {.name = "Closed", .type = TYPE_BOOL},
        {.name = "Due", .type = TYPE_DATE},
        {.name = "Slot", .type = TYPE_TIME},
        {.name = "Seen", .type = TYPE_DATETIME},
        {.name = "Owner", .type = TYPE_ID},
    };
    target = (Target){.is_postgres = is_postgres, .cancel = cancel_new(), .table = table_new("Case")};
    target.options.cancel = target.cancel;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        table_add(target.table, &fields[i]);
}

int set_up_sqlite(void **state)
{
    (void)state;
    set_up(false);
    target.folder = mkdtemp(arena_strdup(&target.arena, "/tmp/sfmirror-sink-XXXXXX"));
    target.options.target = arena_printf(&target.arena, "%s/a mirror?#%%.db", target.folder);
    return 0;
}

int set_up_postgres(void **state)
{
    static int schemas;
    (void)state;
    set_up(true);
    target.options.target = getenv("SFMIRROR_TEST_POSTGRES");
    target.options.db_schema = arena_printf(&target.arena, "Test %d %d", (int)getpid(), ++schemas);
    target.postgres = PQconnectdb(target.options.target);
    by_hand(arena_printf(&target.arena, "SET client_min_messages = error; SET search_path = \"%s\"",
                         target.options.db_schema));
    return 0;
}

static int remove_entry(const char *path, const struct stat *entry, int kind, struct FTW *walk)
{
    (void)entry;
    (void)kind;
    (void)walk;
    return remove(path);
}

int tear_down(void **state)
{
    (void)state;
    sink_close(target.sink);
    sqlite3_close(target.sqlite);
    if (target.is_postgres)
        by_hand(
            arena_printf(&target.arena, "ROLLBACK; DROP SCHEMA IF EXISTS \"%s\" CASCADE", target.options.db_schema));
    else
        nftw(target.folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    PQfinish(target.postgres);
    table_free(target.table);
    cancel_free(target.cancel);
    arena_free(&target.arena);
    return 0;
}

bool postgres_is_available(void)
{
    if (getenv("SFMIRROR_TEST_POSTGRES"))
        return true;
    print_message("Skipping PostgreSQL: SFMIRROR_TEST_POSTGRES is not set. Run this under scripts/with-postgres.\n");
    return false;
}

void expect_ok(bool ok)
{
    check(target.err.message, ok);
}

void expect_failure(bool ok, ErrKind kind, int fault, const char *part)
{
    check(arena_printf(&target.arena, "expected a failure: %s", part), !ok);
    check_contains("the error", arena_printf(&target.arena, "%s / %s", target.err.message, target.err.hint), part);
    check(target.err.message, err_is(&target.err, kind, fault));
}

Sink *open_as(SinkRole role)
{
    Sink *sink = sink_open(&target.options, role, &target.err);
    expect_ok(sink != NULL);
    return sink;
}

void claim_target(void)
{
    target.sink = open_as(SINK_WRITER);
    expect_ok(sink_lock(target.sink, &target.err) && sink_claim(target.sink, "follow", &target.err));
}

void start_mirror(void)
{
    claim_target();
    evolve(DDL_ENSURE_TABLE, 0, NULL);
}

void reopen_mirror(void)
{
    sink_close(target.sink);
    target.sink = NULL;
    claim_target();
}

void begin(void)
{
    expect_ok(sink_begin(target.sink, &target.err));
}

void commit(void)
{
    expect_ok(sink_commit(target.sink, &target.err));
}

void evolve(DdlKind kind, size_t column, const char *old_name)
{
    begin();
    expect_ok(sink_evolve(target.sink, &(Ddl){kind, target.table, column, old_name, NULL}, &target.err));
    commit();
}

void by_hand(const char *sql)
{
    if (target.is_postgres) {
        PGresult *result = PQexec(target.postgres, sql);
        ExecStatusType status = PQresultStatus(result);
        PQclear(result);
        check(PQerrorMessage(target.postgres), status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK);
        return;
    }
    if (!target.sqlite)
        sqlite3_open(target.options.target, &target.sqlite);
    int code = sqlite3_exec(target.sqlite, sql, NULL, NULL, NULL);
    check(sqlite3_errmsg(target.sqlite), code == SQLITE_OK);
}

void expect_rows(Sink *sink, const char *sql, const char *expected)
{
    QueryResult rows;
    const char *shown = "";
    expect_ok(sink_query(sink, PLAIN_QUERY(sql), &target.arena, &rows, &target.err));
    for (size_t i = 0; i < rows.row_count * rows.column_count; i++) {
        const char *separator = i % rows.column_count ? "|" : ";";
        shown = arena_printf(&target.arena, "%s%s%s", shown, i ? separator : "", rows.cells[i] ? rows.cells[i] : "~");
    }
    check_text(sql, shown, expected);
}

const char *joined(StrList list)
{
    const char *text = "";
    for (size_t i = 0; i < list.count; i++)
        text = arena_printf(&target.arena, "%s%s%s", text, i ? "," : "", list.items[i]);
    return text;
}

RowWrite row_of(WriteKind kind, const char *id, size_t column, const char *text)
{
    Value *values = arena_calloc(&target.arena, target.table->column_count, sizeof(Value));
    values[column] = text ? value_of(str_of(text)) : value_null();
    values[COLUMN_ID] = value_of(str_of(id));
    return (RowWrite){.kind = kind, .values = values};
}

Fetch fetch_of(const char *id, size_t column)
{
    size_t *columns = arena_alloc(&target.arena, sizeof *columns);
    Str *ids = arena_alloc(&target.arena, sizeof *ids);
    *columns = column;
    *ids = str_of(id);
    return (Fetch){.table = target.table, .columns = columns, .column_count = 1, .ids = ids, .id_count = 1};
}

RowWrite fetched_row_of(const char *id, size_t column, const char *text)
{
    Fetch fetch = fetch_of(id, column);
    RowWrite row = row_of(WRITE_UPDATE, id, column, text);
    expect_ok(sink_fetch(target.sink, &fetch, &target.arena, &target.err));
    row.address = fetch.addresses[0];
    return row;
}

void write_rows(RowWrite *rows, size_t count)
{
    begin();
    expect_ok(sink_write(target.sink, target.table, rows, count, &target.arena, &target.err));
    commit();
}
