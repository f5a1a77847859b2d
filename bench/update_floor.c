/* The update floor: changes that are decoded already, written as fast as the database takes them, 10,000 a commit.
 * PostgreSQL gets COPY and a masked MERGE, and SQLite one masked upsert. Prints the seconds up to the last commit.
 *
 * Usage: update_floor TARGET TABLE CHANGES. Each line of CHANGES is in COPY's text format: the table's columns, the id
 * first, and then a mask with a bit for each column that is to be set. The only escapes are \N and \n. */
#include <libpq-fe.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/time/timestamp.h"

enum { BATCH_ROWS = 10000, MAX_COLUMNS = 62 };

typedef struct {
    const char *table;
    const char *columns[MAX_COLUMNS];
    int column_count;
    Buf changes;
    Arena arena;
} Work;

typedef struct {
    int place; /* of a parameter; 0 ends the row */
    const char *text;
} Cell;

_Noreturn static void fail(const char *message)
{
    fprintf(stderr, "update_floor: %s\n", message);
    exit(1);
}

static void add_column(Work *work, const char *name)
{
    if (work->column_count == MAX_COLUMNS)
        fail("the table has too many columns");
    work->columns[work->column_count++] = arena_strdup(&work->arena, name);
}

static void add_assignments(Buf *sql, const Work *work, const char *mask, const char *source)
{
    for (int i = 1; i < work->column_count; i++)
        buf_printf(sql, "%s %s = CASE WHEN %s & %lld <> 0 THEN %s.%s ELSE t.%s END", i > 1 ? "," : "", work->columns[i],
                   mask, 1LL << i, source, work->columns[i], work->columns[i]);
}

static PGresult *expect(PGconn *conn, PGresult *result, ExecStatusType status)
{
    if (PQresultStatus(result) != status)
        fail(PQerrorMessage(conn));
    return result;
}

static void execute(PGconn *conn, const char *sql, ExecStatusType status)
{
    PQclear(expect(conn, PQexec(conn, sql), status));
}

static void prepare_merge(PGconn *conn, Work *work)
{
    const char *select = arena_printf(&work->arena, "SELECT * FROM %s LIMIT 0", work->table);
    PGresult *none = expect(conn, PQexec(conn, select), PGRES_TUPLES_OK);
    for (int i = 0; i < PQnfields(none); i++)
        add_column(work, PQfname(none, i));
    PQclear(none);

    Buf sql = {0};
    buf_printf(&sql,
               "SET jit = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET temp_buffers = '64MB'; "
               "CREATE TEMP TABLE staging (LIKE %s, mask bigint) ON COMMIT DELETE ROWS; "
               "PREPARE apply AS MERGE INTO %s t USING staging s ON t.id = s.id WHEN MATCHED THEN UPDATE SET",
               work->table, work->table);
    add_assignments(&sql, work, "s.mask", "s");
    for (int i = 0; i < work->column_count; i++)
        buf_printf(&sql, "%ss.%s", i > 0 ? ", " : " WHEN NOT MATCHED THEN INSERT VALUES (", work->columns[i]);
    buf_add_char(&sql, ')');
    execute(conn, buf_text(&sql), PGRES_COMMAND_OK);
    buf_free(&sql);
}

static Millis write_postgres(const char *url, Work *work)
{
    PGconn *conn = PQconnectdb(url);
    prepare_merge(conn, work);

    Millis began = clock_monotonic();
    for (Str rest = buf_str(&work->changes), line; rest.len > 0;) {
        execute(conn, "BEGIN; COPY staging FROM STDIN", PGRES_COPY_IN);
        for (int rows = 0; rows < BATCH_ROWS && rest.len > 0 && str_split(&rest, '\n', &line); rows++)
            PQputCopyData(conn, line.data, (int)line.len + 1);
        PQputCopyEnd(conn, NULL);
        PQclear(expect(conn, PQgetResult(conn), PGRES_COMMAND_OK));
        execute(conn, "EXECUTE apply; COMMIT", PGRES_COMMAND_OK);
    }
    Millis spent = clock_monotonic() - began;
    PQfinish(conn);
    return spent;
}

static void check(sqlite3 *db, int code)
{
    if (code != SQLITE_OK && code != SQLITE_DONE)
        fail(sqlite3_errmsg(db));
}

static sqlite3_stmt *prepare_upsert(sqlite3 *db, Work *work)
{
    sqlite3_stmt *statement = NULL;
    check(db,
          sqlite3_prepare_v2(db, arena_printf(&work->arena, "SELECT * FROM %s", work->table), -1, &statement, NULL));
    for (int i = 0; i < sqlite3_column_count(statement); i++)
        add_column(work, sqlite3_column_name(statement, i));
    sqlite3_finalize(statement);

    Buf sql = {0};
    buf_printf(&sql, "INSERT INTO %s AS t VALUES (?1", work->table);
    for (int i = 1; i < work->column_count; i++)
        buf_printf(&sql, ", ?%d", i + 1);
    buf_add_text(&sql, ") ON CONFLICT (id) DO UPDATE SET");
    add_assignments(&sql, work, arena_printf(&work->arena, "?%d", work->column_count + 1), "excluded");
    check(db, sqlite3_prepare_v2(db, buf_text(&sql), -1, &statement, NULL));
    buf_free(&sql);
    return statement;
}

static const char *unescaped(Str text, Arena *arena)
{
    char *copy = arena_text(arena, text), *out = copy;
    for (size_t i = 0; i < text.len; i++) {
        bool is_escape = text.data[i] == '\\';
        *out++ = (char)(is_escape ? '\n' : text.data[i]);
        i += is_escape;
    }
    *out = '\0';
    return copy;
}

static Cell *split_cells(Work *work, size_t *count)
{
    Buf cells = {0};
    for (Str rest = buf_str(&work->changes), line, text; rest.len > 0 && str_split(&rest, '\n', &line);) {
        for (int place = 1; str_split(&line, '\t', &text); place++)
            if (!str_is(text, "\\N"))
                buf_add(&cells, &(Cell){place, unescaped(text, &work->arena)}, sizeof(Cell));
        buf_add(&cells, &(Cell){0}, sizeof(Cell));
    }
    *count = cells.len / sizeof(Cell);
    return (Cell *)(void *)cells.data;
}

static Millis write_sqlite(const char *path, Work *work)
{
    sqlite3 *db = NULL;
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    int opened = sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    check(db, opened);
    /* Rare checkpoints make it a quarter faster. sfmirror does without, since each would hold up the stream. */
    check(db, sqlite3_exec(
                  db, "PRAGMA synchronous = FULL; PRAGMA cache_size = -8192; PRAGMA wal_autocheckpoint = 50000; BEGIN",
                  NULL, NULL, NULL));
    sqlite3_stmt *upsert = prepare_upsert(db, work);
    size_t count = 0;
    Cell *cells = split_cells(work, &count);

    Millis began = clock_monotonic();
    for (size_t i = 0, rows = 0; i < count; i++) {
        if (cells[i].place > work->column_count) {
            sqlite3_bind_int64(upsert, cells[i].place, strtoll(cells[i].text, NULL, 10));
        } else if (cells[i].place > 0) {
            sqlite3_bind_text(upsert, cells[i].place, cells[i].text, -1, SQLITE_STATIC);
        } else {
            check(db, sqlite3_step(upsert));
            sqlite3_reset(upsert);
            sqlite3_clear_bindings(upsert);
            if (++rows % BATCH_ROWS == 0)
                check(db, sqlite3_exec(db, "COMMIT; BEGIN", NULL, NULL, NULL));
        }
    }
    check(db, sqlite3_exec(db, "COMMIT", NULL, NULL, NULL));
    Millis spent = clock_monotonic() - began;
    free(cells);
    sqlite3_finalize(upsert);
    sqlite3_close(db);
    return spent;
}

static void read_file(const char *path, Buf *out)
{
    enum { PIECE_BYTES = 1 << 20 };
    FILE *file = fopen(path, "rb");
    if (!file)
        fail("cannot open the file of changes");
    while (!feof(file) && !ferror(file))
        out->len += fread(buf_reserve(out, PIECE_BYTES), 1, PIECE_BYTES, file);
    fclose(file);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        fail("usage: update_floor TARGET TABLE CHANGES");
    Work work = {.table = argv[2]};
    read_file(argv[3], &work.changes);
    bool is_postgres = str_starts_with(str_of(argv[1]), "postgresql://");
    Millis spent = is_postgres ? write_postgres(argv[1], &work) : write_sqlite(argv[1], &work);
    printf("%.3f s\n", (double)time_later(spent, 1) / 1000);
    buf_free(&work.changes);
    arena_free(&work.arena);
    return 0;
}
