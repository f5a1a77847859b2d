/* Reads a table's rows from the mirror in order of key, a few megabytes at a time. The database alone compares keys, so
 * its collation does not matter. Rows with no key are left out. */
#pragma once

#include "lake/source.h"

typedef struct {
    Sink *sink; /* inside a snapshot */
    const SourceTable *table;
    const Cancel *stop;
} Scan;

/* Either end may be NULL, for no bound. `until` is not included. */
typedef struct {
    const char *from, *until;
} KeySpan;

KeySpan span_of_range(const Manifest *manifest, size_t range);

/* It lasts for one visit. */
typedef struct {
    const char *key, *stamp;
    uint64_t hash;            /* of its whole key and its stamp, which moves whenever the row changes */
    const char *const *cells; /* one for each column; NULL in scan_keys */
} ScannedRow;

typedef bool RowVisitor(void *context, const ScannedRow *row, Err *err);

bool scan_keys(const Scan *scan, KeySpan span, RowVisitor *visit, void *context, Err *err);
bool scan_rows(const Scan *scan, KeySpan span, RowVisitor *visit, void *context, Err *err);

/* The rows that have these keys, of which there should be few. */
bool scan_listed_rows(const Scan *scan, const Str *keys, size_t count, RowVisitor *visit, void *context, Err *err);

bool scan_digest(const Scan *scan, KeySpan span, Digest *out, Err *err);
bool scan_count(const Scan *scan, int64_t *out, Err *err);

/* Whether a row that has not changed since `time` has a value in the column. */
bool scan_has_value_from_before(const Scan *scan, size_t column, Millis time, bool *out, Err *err);
