/* Makes text safe inside SOQL, and SOQL safe inside a URL. No I/O. */
#pragma once

#include "base/buf.h"

/* Salesforce takes 16,384 bytes for a URL and the headers together, and a token can be a few thousand. */
enum { SOQL_MAX_PATH_BYTES = 12000 };

typedef enum { QUERY_DATA, QUERY_ALL, QUERY_TOOLING } QueryApi;

/* Appends a SOQL string literal, with its quotes. */
void soql_add_string(Buf *out, const char *text);

/* Replaces the contents of `path` with the request for a query's first page. */
void soql_make_path(Buf *path, QueryApi api, const char *soql);
