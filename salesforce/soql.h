/* Writes the SOQL of a read. Names and ids must have been checked. */
#pragma once

#include "salesforce/read/range.h"
#include "salesforce/read/read.h"
#include "salesforce/rest.h"

/* Salesforce takes 16,384 bytes for a URL and the headers together, and a token can be a few thousand. */
enum { SOQL_MAX_PATH_BYTES = 12000 };

/* SELECT Id and the fields from `first` up to `end`, FROM the object. `first` is at least 1. */
void soql_add_select(Buf *out, const ReadSpec *spec, size_t first, size_t end);

bool soql_has_window(const ReadSpec *spec);

/* The WHERE clause of the window, if there is one. */
void soql_add_window(Buf *out, const ReadSpec *spec);

/* The range's conditions, if it has any, after `keyword`: WHERE or AND. */
void soql_add_range(Buf *out, const char *keyword, const ReadSpec *spec, const Range *range);

/* Replaces the contents of `path` with the request for a query's first page. */
void soql_make_path(Buf *path, QueryApi api, const char *soql);
