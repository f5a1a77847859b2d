#include "check/results.h"

#include <assert.h>
#include <stdlib.h>

void check_results_add(CheckResults *results, CheckResult result)
{
    assert(result.level < CHECK_LEVEL_COUNT && result.name && result.message);
    result.name = arena_strdup(&results->arena, result.name);
    result.message = arena_strdup(&results->arena, result.message);
    result.object = arena_strdup(&results->arena, result.object);
    result.fix = result.fix && result.fix[0] ? arena_strdup(&results->arena, result.fix) : NULL;
    results->items = xgrow(results->items, &results->capacity, results->count + 1, sizeof result);
    results->items[results->count++] = result;
    if (results->listener)
        results->listener(results->context, &result);
}

size_t check_results_count(const CheckResults *results, CheckLevel level)
{
    size_t count = 0;

    for (size_t i = 0; i < results->count; i++)
        count += results->items[i].level == level;
    return count;
}

void check_results_free(CheckResults *results)
{
    free(results->items);
    arena_free(&results->arena);
    *results = (CheckResults){0};
}
