/* The table from error to next step. The first row that matches wins. */
#include "salesforce/read/ladder.h"

#include <assert.h>

#include "salesforce/rest_query.h"

enum {
    QUERY = 1 << CALL_QUERY,
    QUERY_PAGE = 1 << CALL_QUERY_PAGE,
    NEW_JOB = 1 << CALL_NEW_JOB,
    JOB_STATE = 1 << CALL_JOB_STATE,
    JOB = 1 << CALL_JOB,
    JOB_PAGE = 1 << CALL_JOB_PAGE,
    RETRIEVAL = 1 << CALL_RETRIEVAL,
    ID_QUERY = 1 << CALL_ID_QUERY,
    BULK = NEW_JOB | JOB_STATE | JOB | JOB_PAGE,
    BY_ID = RETRIEVAL | ID_QUERY,
    EVERY_CALL = QUERY | QUERY_PAGE | BULK | BY_ID,
};

typedef enum {
    ANY,
    BAD_FIELD,
    TOO_HEAVY, /* too slow or too large */
    SILENT,    /* no reply came in time */
    REFUSED,   /* this request alone, and for good */
    BROKEN,    /* a 5xx, or a reply that is cut, silent or wrong */
} Symptom;

typedef struct {
    unsigned calls;
    Symptom symptom;
    const char *phrase; /* in the error's code or message; NULL matches anything */
    unsigned in_a_row;  /* what may be chance is first tried again as it is */
    LadderStep step;
} Rung;

static const Rung LADDER[] = {
    {QUERY | NEW_JOB | JOB, ANY, "can not be filtered", 1, LADDER_NEXT_STAMP},
    {QUERY | NEW_JOB | JOB, ANY, "cannot be filtered", 1, LADDER_NEXT_STAMP},
    {QUERY | NEW_JOB | JOB, ANY, "not filterable", 1, LADDER_NEXT_STAMP},
    {QUERY, ANY, "invalid ID field", 1, LADDER_NONE}, /* a range's bound, not the stamp */
    {QUERY, ANY, "INVALID_QUERY_FILTER_OPERATOR", 1, LADDER_NEXT_STAMP},
    {EVERY_CALL, BAD_FIELD, NULL, 1, LADDER_NONE},

    /* An allowance that REST shares is waited for; one that is Bulk's alone is not. */
    {BULK, ANY, "TotalRequests", 1, LADDER_NONE},
    {BULK, ANY, "Concurrent", 1, LADDER_NONE},
    {BULK, ANY, "Max bulk v2 query", 1, LADDER_REST_FOR_ALL},
    {NEW_JOB, ANY, "LIMIT_EXCEEDED", 1, LADDER_REST_FOR_ALL},

    {NEW_JOB, REFUSED, NULL, 1, LADDER_REST},
    {NEW_JOB, TOO_HEAVY, NULL, 1, LADDER_REST},
    {JOB, ANY, "not supported", 1, LADDER_REST},
    {JOB, ANY, "QUERY_TIMEOUT", 1, LADDER_REST},
    {JOB, ANY, "OPERATION_TOO_LARGE", 1, LADDER_REST},
    {JOB, ANY, "QUERY_TOO_COMPLICATED", 1, LADDER_REST},
    {JOB, ANY, NULL, 2, LADDER_REST},
    {NEW_JOB | JOB_STATE, BROKEN, NULL, 3, LADDER_REST},
    {JOB_PAGE, ANY, "INVALID_QUERY_LOCATOR", 1, LADDER_NONE},
    {JOB_PAGE, BROKEN, NULL, 10, LADDER_REST},
    {JOB_PAGE, TOO_HEAVY, NULL, 10, LADDER_REST},
    {JOB_PAGE, BROKEN, NULL, 1, LADDER_SMALLER_PAGES},
    {JOB_PAGE, TOO_HEAVY, NULL, 1, LADDER_SMALLER_PAGES},

    {QUERY | QUERY_PAGE | BY_ID, ANY, "QUERY_TOO_COMPLICATED", 1, LADDER_FEWER_FIELDS},
    {QUERY, ANY, "HTTP 414", 1, LADDER_IDS_FIRST},
    {QUERY, ANY, "HTTP 431", 1, LADDER_IDS_FIRST},
    {QUERY, TOO_HEAVY, NULL, 1, LADDER_FEWER_ROWS},
    {QUERY_PAGE, ANY, "OPERATION_TOO_LARGE", 1, LADDER_FEWER_ROWS},
    {QUERY_PAGE, TOO_HEAVY, NULL, 3, LADDER_FEWER_ROWS},
    {QUERY | QUERY_PAGE, BROKEN, NULL, 5, LADDER_FEWER_ROWS},

    {RETRIEVAL, SILENT, NULL, 2, LADDER_ID_QUERY},
    {BY_ID, TOO_HEAVY, NULL, 1, LADDER_FEWER_IDS},
    {ID_QUERY, ANY, "HTTP 414", 1, LADDER_FEWER_IDS},
    {ID_QUERY, ANY, "HTTP 431", 1, LADDER_FEWER_IDS},
    {RETRIEVAL, REFUSED, NULL, 1, LADDER_ID_QUERY},
    {RETRIEVAL, BROKEN, NULL, 4, LADDER_ID_QUERY},
};

static bool shows(Symptom symptom, const RestFailure *failure, const Err *err)
{
    switch (symptom) {
    case BAD_FIELD:
        return err->fault == ORG_BAD_FIELD;
    case TOO_HEAVY:
        return query_was_too_heavy(failure);
    case SILENT:
        return failure->timed_out;
    case REFUSED:
        return rest_was_refused(failure, err);
    case BROKEN:
        /* A 503 is the whole org's, and says nothing about the request. */
        return err->fault == ORG_PASSING && failure->status != 503;
    default:
        return true;
    }
}

LadderStep ladder_step(ReadCall call, const RestFailure *failure, const Err *err, unsigned in_a_row)
{
    assert(call < CALL_KIND_COUNT);
    if (err->kind != ERR_ORG || err->fault == ORG_CANCELLED || err->fault == ORG_LOGIN || err->fault == ORG_REPLACED)
        return LADDER_NONE;
    for (const Rung *rung = LADDER; rung < LADDER + COUNT_OF(LADDER); rung++) {
        if (rung->calls & (1U << call) && in_a_row >= rung->in_a_row && shows(rung->symptom, failure, err) &&
            (!rung->phrase || strcasestr(err->message, rung->phrase)))
            return rung->step;
    }
    return LADDER_NONE;
}
