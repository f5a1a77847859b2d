/* An IdSet is an unnamed SQLite database, which stays in its cache until that is full. */
#include "verify/id_set.h"

#include <sqlite3.h>
#include <stdlib.h>

typedef enum { ADD, PUT, HAS, REMOVE, PAGE, STATEMENT_COUNT } Statement;

static const char *const STATEMENTS[STATEMENT_COUNT] = {
    [ADD] = "INSERT OR IGNORE INTO member (grouping, id) VALUES (?1, ?2)",
    [PUT] = "INSERT OR REPLACE INTO member (grouping, id, note) VALUES (?1, ?2, ?3)",
    [HAS] = "SELECT 1 FROM member WHERE grouping = ?1 AND id = ?2",
    [REMOVE] = "DELETE FROM member WHERE grouping = ?1 AND id = ?2",
    [PAGE] = "SELECT id, note FROM member WHERE grouping = ?1 AND id > ?2 ORDER BY id",
};

/* Nothing here need survive, so there is no journal, and the one transaction never ends. */
static const char SET_UP[] = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -4096;"
                             "CREATE TABLE member (grouping, id, note, PRIMARY KEY (grouping, id)) WITHOUT ROWID;"
                             "BEGIN";

struct IdSet {
    sqlite3 *database;
    sqlite3_stmt *statements[STATEMENT_COUNT];
};

static bool fail(const IdSet *set, Err *err)
{
    err_record(err, ERR_TARGET, 0, "cannot keep ids in a temporary file: %s", sqlite3_errmsg(set->database));
    return err_hint(err, "set TMPDIR to a writable folder with free space");
}

IdSet *id_set_new(Err *err)
{
    IdSet *set = xcalloc(1, sizeof *set);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    bool ok = sqlite3_open_v2("", &set->database, flags, NULL) == SQLITE_OK &&
              sqlite3_exec(set->database, SET_UP, NULL, NULL, NULL) == SQLITE_OK;

    for (size_t i = 0; ok && i < STATEMENT_COUNT; i++)
        ok = sqlite3_prepare_v2(set->database, STATEMENTS[i], -1, &set->statements[i], NULL) == SQLITE_OK;
    if (ok)
        return set;
    fail(set, err);
    id_set_free(set);
    return NULL;
}

void id_set_free(IdSet *set)
{
    if (!set)
        return;
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(set->statements[i]);
    sqlite3_close(set->database);
    free(set);
}

static void bind_bytes(sqlite3_stmt *statement, int position, Str bytes)
{
    sqlite3_bind_blob64(statement, position, bytes.len > 0 ? bytes.data : "", bytes.len, SQLITE_STATIC);
}

static sqlite3_stmt *bind_key(IdSet *set, Statement which, size_t group, Str id)
{
    sqlite3_stmt *statement = set->statements[which];

    sqlite3_bind_int64(statement, 1, (sqlite3_int64)group);
    bind_bytes(statement, 2, id);
    return statement;
}

static bool run(IdSet *set, sqlite3_stmt *statement, bool *gave_row, Err *err)
{
    int result = sqlite3_step(statement);

    if (gave_row)
        *gave_row = result == SQLITE_ROW;
    return sqlite3_reset(statement) == SQLITE_OK || fail(set, err);
}

bool id_set_add(IdSet *set, size_t group, Str id, bool *added, Err *err)
{
    if (!run(set, bind_key(set, ADD, group, id), NULL, err))
        return false;
    if (added)
        *added = sqlite3_changes(set->database) > 0;
    return true;
}

bool id_set_put(IdSet *set, size_t group, Str id, Str note, Err *err)
{
    sqlite3_stmt *statement = bind_key(set, PUT, group, id);

    bind_bytes(statement, 3, note);
    return run(set, statement, NULL, err);
}

bool id_set_has(IdSet *set, size_t group, Str id, bool *has, Err *err)
{
    return run(set, bind_key(set, HAS, group, id), has, err);
}

bool id_set_remove(IdSet *set, size_t group, Str id, Err *err)
{
    return run(set, bind_key(set, REMOVE, group, id), NULL, err);
}

static Str copy_cell(sqlite3_stmt *statement, int column, Arena *arena)
{
    const char *bytes = sqlite3_column_blob(statement, column);
    size_t len = (size_t)sqlite3_column_bytes(statement, column);
    char *copy = arena_calloc(arena, len + 1, 1);

    if (bytes)
        memcpy(copy, bytes, len);
    return (Str){copy, len};
}

bool id_set_page(IdSet *set, size_t group, Str after, size_t limit, Arena *arena, IdPage *page, Err *err)
{
    sqlite3_stmt *statement = bind_key(set, PAGE, group, after);

    *page = (IdPage){arena_alloc(arena, limit * sizeof(Str)), arena_alloc(arena, limit * sizeof(Str)), 0};
    for (; page->count < limit && sqlite3_step(statement) == SQLITE_ROW; page->count++) {
        page->ids[page->count] = copy_cell(statement, 0, arena);
        page->notes[page->count] = copy_cell(statement, 1, arena);
    }
    return sqlite3_reset(statement) == SQLITE_OK || fail(set, err);
}
