/* What the ways of reading share. */
#pragma once

#include "salesforce/pager.h"
#include "salesforce/rest.h"

typedef struct {
    OrgClient *client;
    const ReadSpec *spec;
    Pager pager;
    bool bulk_refused, retrieve_refused;
} Reader;

/* For all but READ_DONE and READ_TOO_MANY, err says what happened. */
typedef enum {
    READ_DONE,
    READ_FAILED,
    READ_SPOILT,      /* failed, and the next attempt must not resume from the cursor */
    READ_CURSOR_DEAD, /* the org has forgotten the query or the job */
    READ_TOO_MANY,    /* for REST: use Bulk */
    READ_NO_BULK,     /* Bulk does not serve this object or these fields: use REST */
} ReadOutcome;

/* To be asked before each request. Fails with ORG_API_LIMIT under the reserve. */
bool reader_may_call(const Reader *reader, Err *err);

/* Each starts afresh if the cursor's kind is CURSOR_START, and may leave its last rows in the pager. */
ReadOutcome read_by_query(Reader *reader, const ReadCursor *cursor, Err *err);
ReadOutcome read_by_bulk(Reader *reader, const ReadCursor *cursor, Err *err);
bool read_by_ids(Reader *reader, StrList ids, Err *err);
