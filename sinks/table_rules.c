/* Keeps each table's rules for the length of a transaction. */
#include "sinks/table_rules.h"

const TableRules *rules_cache_get(const RulesCache *cache, const char *table)
{
    return map_get(&cache->by_table, str_of(table));
}

const TableRules *rules_cache_put(RulesCache *cache, const char *table, TableRules rules)
{
    TableRules *kept = arena_alloc(&cache->arena, sizeof *kept);
    *kept = rules;
    map_put(&cache->by_table, str_of(arena_strdup(&cache->arena, table)), kept);
    return kept;
}

void rules_cache_clear(RulesCache *cache)
{
    map_clear(&cache->by_table);
    arena_reset(&cache->arena);
}

void rules_cache_free(RulesCache *cache)
{
    map_free(&cache->by_table);
    arena_free(&cache->arena);
}
