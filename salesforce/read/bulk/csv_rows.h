/* Turns one page of a Bulk job's CSV into rows, as it arrives. Columns are matched by name, and a row with too few
 * or too many cells fails the page. */
#pragma once

#include "salesforce/read/pager.h"

enum { CSV_MAX_FIELD_BYTES = 16 * 1024 * 1024 };

typedef struct CsvRows CsvRows;

CsvRows *csv_rows_new(Pager *pager);
void csv_rows_free(CsvRows *rows);

/* An HttpSink. Malformed input is ORG_PASSING, and a header that lacks a field is ORG_BAD_FIELD. */
bool csv_rows_feed(void *rows, Str chunk, Err *err);

/* Ends the input, and tells how many rows it held. */
bool csv_rows_finish(CsvRows *rows, int64_t *count, Err *err);
