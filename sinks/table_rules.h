/* What the user has put on a mirrored table that bears on writing it: foreign keys, unique indexes, triggers, rules
 * and row security. A sink looks each table up once in a transaction, and a table with none of them costs no more. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/str.h"

/* A foreign key that changes the rows which refer to a row, when that is deleted or its key changes. */
typedef struct {
    const char *table; /* that refers, in the mirror's schema */
    const char *join;  /* the SQL condition under which its row `child` refers to the row `parent` */
    bool acts_on_delete, cascades_delete;
    const char *updated_column; /* whose update it acts on, by its name in SQL; or NULL */
} KeyAction;

typedef struct {
    bool any;
    bool has_triggers;     /* or rules: a write that reports success may have done something else */
    bool has_rewrites;     /* PostgreSQL's rules */
    bool watches_deletes;  /* a foreign key or a trigger looks at other rows when one is deleted */
    bool has_foreign_keys; /* from it or to it */
    bool is_in_key_cycle;  /* foreign keys lead from it, through another table, back to it */
    bool has_deferrable;   /* constraints */
    bool hides_rows;       /* row security may keep a row from the writer's sight */
    StrList clearable;     /* columns under a unique index or a foreign key, which may be NULL for a moment */
    KeyAction *actions;
    size_t action_count;
} TableRules;

/* A zeroed one is empty. */
typedef struct {
    Map by_table;
    Arena arena;
} RulesCache;

const TableRules *rules_cache_get(const RulesCache *cache, const char *table);
const TableRules *rules_cache_put(RulesCache *cache, const char *table, TableRules rules);
void rules_cache_clear(RulesCache *cache);
void rules_cache_free(RulesCache *cache);
