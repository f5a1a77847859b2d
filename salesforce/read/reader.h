/* One read under way, as the ways of reading (by_*.h) share it: its rows so far, and its place on the ladder. It
 * holds every request to the API reserve, and never steps down because of an outage. */
#pragma once

#include "salesforce/read/ladder.h"
#include "salesforce/read/memory.h"
#include "salesforce/read/pager.h"
#include "salesforce/read/pause.h"
#include "salesforce/read/range.h"

typedef struct {
    OrgClient *client;
    const ReadSpec *spec;
    Pager pager;
    ObjectMemory *memory;
    Range range; /* what a query asks for */
    bool bulk_refused, retrieve_refused;
    ReadPause *pause; /* NULL unless the read takes turns */
} Reader;

/* For all but READ_DONE, READ_PAUSED and READ_TOO_MANY, err says what happened. So it does for READ_TOO_MANY once Bulk
 * is closed. */
typedef enum {
    READ_DONE,
    READ_PAUSED, /* with every row so far handed over */
    READ_FAILED,
    READ_UNRESUMABLE, /* failed, and the next attempt must not resume from the cursor */
    READ_CURSOR_DEAD, /* the org has forgotten the query or the job */
    READ_TOO_MANY,    /* for one query: use Bulk, or ranges */
    READ_NO_BULK,     /* Bulk does not serve this read: use REST */
} ReadOutcome;

/* Free its pager. */
Reader reader_new(OrgClient *client, const ReadSpec *spec, ReadHandler handler, void *context);

/* Only API names may go into SOQL. */
bool read_check_name(const char *name, OrgFault fault, Err *err);
bool reader_check_names(const Reader *reader, Err *err);

ReadOutcome reader_pause(const Reader *reader, ReadPause pause);

/* To be asked before each request. Fails with ORG_API_LIMIT under the reserve. */
bool reader_may_call(const Reader *reader, Err *err);

/* Counts a failed call, and gives the ladder's step. For LADDER_NEXT_STAMP it has already made err ORG_BAD_STAMP. */
LadderStep reader_step(Reader *reader, ReadCall call, const RestFailure *failure, Err *err);
void reader_call_worked(Reader *reader, ReadCall call);

/* Where the group of fields that starts at `first` ends. The first group starts at 1, after Id. */
size_t reader_group_end(const Reader *reader, size_t first);

/* Halves a group, for this read and later ones. A single field cannot be halved: err then gets the fix. */
bool reader_split_group(Reader *reader, size_t first, size_t end, Err *err);

/* Drops the rows not handed over yet, and tells the handler that the read begins again. */
bool reader_start_over(Reader *reader, Err *err);
