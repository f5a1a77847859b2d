/* Where a read stands, as text that can be stored. Text that is damaged, or belongs to another read, means starting
 * over, never skipping. */
#pragma once

#include "salesforce/read/range.h"
#include "salesforce/read/spec.h"

typedef enum {
    CURSOR_START,    /* nothing to resume */
    CURSOR_REST,     /* a query for whole records */
    CURSOR_REST_IDS, /* a query for ids, whose records are then fetched */
    CURSOR_BULK,
} CursorKind;

typedef struct {
    CursorKind kind;
    const char *path;    /* of a query's next page, or of a Bulk job, under the API version that made it */
    const char *locator; /* of a job's next page; NULL for its first */
    int64_t rows;        /* how many the job's earlier pages held */
    Range range; /* unless RANGE_WHOLE, all before it has been read, and the rest of the cursor is about this range */
} ReadCursor;

extern const ReadCursor READ_FROM_START;

const char *read_cursor_format(const ReadCursor *cursor, const ReadSpec *spec, Arena *arena);

/* Gives CURSOR_START for NULL, for malformed text, and for the cursor of a read of other fields or rows. */
ReadCursor read_cursor_parse(const char *text, const ReadSpec *spec, Arena *arena);
