/* What the checks find, as data: whoever runs them chooses how to show it. */
#pragma once

#include "base/arena.h"

typedef enum { CHECK_OK, CHECK_WARNING, CHECK_FAILED, CHECK_SKIPPED, CHECK_LEVEL_COUNT } CheckLevel;

typedef struct {
    CheckLevel level;
    const char *name; /* what was checked, in a word; stable, for scripts */
    const char *message;
    const char *fix;    /* NULL if there is none; never empty */
    const char *object; /* the one that it is about, where each object may have such a result; else NULL */
    bool is_summed_up;  /* another result covers it, so that people need not be shown it */
} CheckResult;

/* In the order that they were found. Zeroed, it is empty and has no listener. It owns its texts. */
typedef struct {
    Arena arena;
    CheckResult *items;
    size_t count, capacity;
    int64_t calls_per_day; /* as projected; 0 if the checks did not get that far */

    /* Told of each result as it is added, because the checks take seconds. */
    void (*listener)(void *context, const CheckResult *result);
    void *context;
} CheckResults;

/* Copies the result. An empty fix counts as none. */
void check_results_add(CheckResults *results, CheckResult result);
size_t check_results_count(const CheckResults *results, CheckLevel level);
void check_results_free(CheckResults *results);
