/* Reads from SQLite's schema what the user has put on a mirrored table. The writer's connection leaves foreign keys
 * unenforced, as SQLite does by default. */
#include "sinks/sqlite/rules.h"

#include "sinks/portable_sql.h"
#include "sinks/sql.h"
#include "sinks/sqlite/connection.h"

/* The user's unique indexes on the table $1. */
#define UNIQUE_INDEXES                                                                                                 \
    "(SELECT name FROM pragma_index_list($1) WHERE \"unique\" AND origin <> 'pk' AND name NOT GLOB '" OWN_PREFIX "*')"

const TableRules *sqlite_rules(Sink *sink, const char *table, Err *err)
{
    static const char triggers_sql[] =
        "SELECT count(*) FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = $1 COLLATE NOCASE";
    /* Only its text tells which columns an index on an expression uses. */
    static const char clearable_sql[] =
        "SELECT DISTINCT lower(c.name) FROM " UNIQUE_INDEXES " AS list, pragma_index_info(list.name) AS part, "
        "pragma_table_info($1) AS c WHERE NOT c.\"notnull\" AND (part.cid = c.cid OR (part.cid = -2 "
        "AND instr((SELECT lower(sql) FROM sqlite_schema WHERE name = list.name), lower(c.name))))";
    RulesCache *cache = &sqlite_of(sink)->rules;
    const TableRules *known = rules_cache_get(cache, table);
    TableRules rules = {0};
    int64_t triggers;
    if (known)
        return known;
    if (!sql_number(sink, QUERY(triggers_sql, table), &triggers, err) ||
        !sql_column(sink, QUERY(clearable_sql, table), &cache->arena, &rules.clearable, err))
        return NULL;
    rules.has_triggers = rules.watches_deletes = triggers > 0;
    rules.any = rules.has_triggers || rules.clearable.count > 0;
    return rules_cache_put(cache, table, rules);
}

const char *sqlite_explain_duplicate(Sqlite *lite, const char *table, const char *message, Arena *arena)
{
    static const char sql[] = "SELECT name FROM " UNIQUE_INDEXES " AS list WHERE $2 = 'UNIQUE constraint failed: ' || "
                              "(SELECT group_concat($1 || '.' || name, ', ') FROM pragma_index_info(list.name))";
    sqlite3_stmt *find = NULL; /* not from the cache, which the write under way holds statements of */
    const char *index = "";
    if (sqlite3_prepare_v2(lite->db, sql, -1, &find, NULL) == SQLITE_OK &&
        sqlite3_bind_text(find, sqlite3_bind_parameter_index(find, "$1"), table, -1, SQLITE_STATIC) == SQLITE_OK &&
        sqlite3_bind_text(find, sqlite3_bind_parameter_index(find, "$2"), message, -1, SQLITE_STATIC) == SQLITE_OK &&
        sqlite3_step(find) == SQLITE_ROW)
        index = arena_printf(arena, " (index %s)", (const char *)sqlite3_column_text(find, 0));
    sqlite3_finalize(find);
    return arena_printf(arena, "%s%s; " DUPLICATE_FIX, message, index);
}

static void on_change(void *context, int action, const char *database, const char *table, sqlite3_int64 row)
{
    int64_t *count = action == SQLITE_DELETE ? map_get(&((Sqlite *)context)->deletes, str_of(table)) : NULL;
    (void)database;
    (void)row;
    if (count)
        ++*count;
}

bool sqlite_count_deletes(Sink *sink, StrList tables, int64_t *counts, Err *err)
{
    Sqlite *lite = sqlite_of(sink);
    Arena *arena = &lite->rules.arena;
    (void)err;
    sqlite3_update_hook(lite->db, on_change, lite);
    for (size_t i = 0; i < tables.count; i++) {
        int64_t *count = map_get(&lite->deletes, str_of(tables.items[i]));
        if (!count) {
            count = arena_calloc(arena, 1, sizeof *count);
            map_put(&lite->deletes, str_of(arena_strdup(arena, tables.items[i])), count);
        }
        counts[i] = *count;
    }
    return true;
}

void sqlite_forget_rules(Sqlite *lite)
{
    sqlite3_update_hook(lite->db, NULL, NULL);
    map_clear(&lite->deletes);
    rules_cache_clear(&lite->rules);
}
