/* The `where` setting: a SOQL condition by object. Only the org can judge one, so it is never interpreted here. This
 * only finds where each ends, and which fields it names. No I/O. */
#pragma once

#include "base/arena.h"
#include "base/err.h"

/* It is sent inside a URL, beside the fields and the ids. */
enum { ROW_FILTER_MAX_BYTES = 2000 };

typedef struct {
    const char *object;
    /* On one line. Its quotes and parentheses are balanced, so it cannot reach outside a pair that is put around it. */
    const char *condition;
    StrList words; /* outside its quotes; a relationship is there as its lookup field too */
} RowFilter;

typedef struct {
    const RowFilter *items;
    size_t count;
} RowFilters;

/* From `Account(BillingCountry = 'DE'), Case(IsClosed = false)`. Fails with ERR_USAGE, and repeats no condition. */
bool row_filters_parse(const char *text, Arena *arena, RowFilters *out, Err *err);

/* Ignoring case. NULL for an object that has none. */
const RowFilter *row_filter_of(RowFilters filters, const char *object);
const char *row_condition_of(RowFilters filters, const char *object);

/* Whether a change to the field may change the org's verdict. `compound` is the field that it is a part of, or NULL. */
bool row_filter_names(const RowFilter *filter, const char *field, const char *compound);
