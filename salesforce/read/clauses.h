/* Writes the clauses of a read's SOQL, so that REST, Bulk and the cursor's digest agree on which records are meant.
 * Names and ids must have been checked. No I/O. */
#pragma once

#include "base/buf.h"
#include "salesforce/read/range.h"
#include "salesforce/read/spec.h"

/* SELECT Id and the fields from `first` up to `end`, FROM the object. `first` is at least 1. */
void soql_add_select(Buf *out, const ReadSpec *spec, size_t first, size_t end);

bool soql_has_window(const ReadSpec *spec);

/* The WHERE clause of the condition and the window. Returns the keyword that a further condition needs. */
const char *soql_add_where(Buf *out, const ReadSpec *spec);

/* The range's conditions, if it has any, after `keyword`: WHERE or AND. */
void soql_add_range(Buf *out, const char *keyword, const ReadSpec *spec, const Range *range);
