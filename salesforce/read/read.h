/* Reads records, in bounded memory, by whichever API suits. Deleted and archived records are included. */
#pragma once

#include "salesforce/org.h"
#include "schema/value.h"

enum { READ_BULK_FROM_ROWS = 10000, READ_MAX_IDS = 2000 };

/* The cursor of a read that starts over, and so brings again what it has brought. */
#define READ_CURSOR_START "start"

typedef struct {
    const char *name;
    FieldType type;
} ReadField;

typedef struct {
    const char *object;
    const ReadField *fields; /* the first is Id; none is named twice */
    size_t field_count;

    /* Which records: these ids, if there are any. One that is not returned has been denied by queryAll too. */
    StrList ids;
    /* Otherwise those whose stamp_field lies in the window, both ends included. TIME_NONE leaves an end open. */
    const char *stamp_field;
    Millis from, until;

    /* From a page of an earlier attempt at the same read, or NULL. If it is no longer good, the read starts over. */
    const char *cursor;
} ReadSpec;

/* About a megabyte of records at most. It may have none, and only bring a cursor or the total. */
typedef struct {
    Arena arena;
    Value *values; /* row_count rows of field_count values, converted; each id is a valid one of 18 characters */
    size_t row_count;
    const char *cursor;     /* resumes the read with nothing after this page missed; NULL if there is no newer one */
    bool may_repeat;        /* it may hold records that an earlier page has held */
    int64_t rows_withdrawn; /* so many of the earlier pages' rows are asked for again, and should not be counted */
    int64_t total;          /* how many records the whole read is expected to give; -1 if that is not known */
} ReadPage;

/* Frees the page itself as well as its arena. */
void read_page_free(ReadPage *page);

/* Takes the page over. Returning false ends the read, with ORG_CANCELLED. */
typedef bool (*ReadHandler)(void *context, ReadPage *page);

/* True only when every record has been handed over. Before each request it fails with ORG_API_LIMIT if the allowance
 * is under the reserve. A read of a window that fits one reply costs one API call. What the org refuses is asked for in
 * another way (read_ladder.h) until none is left; the last page of a failed read then brings the cursor for the next
 * attempt. A read that resumes or starts over may hand a record over again. */
bool org_read(OrgClient *client, const ReadSpec *spec, ReadHandler handler, void *context, Err *err);

/* Whether the org lets the object be read at all, in one call. A query that is only too heavy passes, as org_read would
 * find another way. */
bool org_try_read(OrgClient *client, const char *object, Err *err);
