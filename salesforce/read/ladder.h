/* The ladder: what a read does next when the org refuses one of its calls, or cannot finish it. Every step asks for
 * less, or by another API, and none leads back up, so a read runs out of steps and then fails. No I/O. */
#pragma once

#include "salesforce/rest_call.h"

typedef enum {
    CALL_QUERY,      /* a query's first page */
    CALL_QUERY_PAGE, /* a later one */
    CALL_NEW_JOB,    /* creating a Bulk job */
    CALL_JOB_STATE,  /* asking how it is doing */
    CALL_JOB,        /* the job itself, which failed or gave a result that cannot be used */
    CALL_JOB_PAGE,   /* a page of its result */
    CALL_RETRIEVAL,  /* records by id */
    CALL_ID_QUERY,   /* the same by a query, which also shows deleted and archived ones */
    CALL_KIND_COUNT,
} ReadCall;

typedef enum {
    LADDER_NONE,          /* fail, and leave it to the caller to try again */
    LADDER_REST,          /* leave Bulk, for this object */
    LADDER_REST_FOR_ALL,  /* leave Bulk, for every object */
    LADDER_SMALLER_PAGES, /* halve the rows in a page of the job's result */
    LADDER_FEWER_ROWS,    /* Bulk if it is open, else halve the range */
    LADDER_IDS_FIRST,     /* query only the ids, and fetch the records by id */
    LADDER_FEWER_FIELDS,  /* halve the group of fields, and join the groups by id */
    LADDER_FEWER_IDS,     /* halve the ids in a call */
    LADDER_ID_QUERY,      /* query by id in place of retrieval */
    LADDER_NEXT_STAMP,    /* fail with ORG_BAD_STAMP: the caller knows the object's other stamps */
} LadderStep;

/* `in_a_row` counts the failures of this kind of call for the object, this one included. */
LadderStep ladder_step(ReadCall call, const RestFailure *failure, const Err *err, unsigned in_a_row);
