/* What the stages of a verification share: its connections, its reads of both sides, and its record of what differs.
 * Reads of the org outlast passing faults, and nothing here writes to the mirror. */
#pragma once

#include "run/follow.h"
#include "salesforce/setup/visibility.h"
#include "verify/compare.h"

typedef struct {
    const FollowOptions *options;
    VerifyProgress progress;
    VerifyReport *report;
    Sink *sink;
    Org *org;
    OrgClient *client;
    Comparison *comparisons; /* one for each of the report's objects */
    int64_t *suspects;       /* how many each of them has */
    ErasedIds erased;
    Viewer viewer;
    uint64_t random;
} Verifier;

/* Waits for `pause`, and fails with ORG_CANCELLED if the run has been asked to stop. */
bool verifier_may_go_on(const Verifier *verifier, Millis pause, Err *err);

/* After a failed call to the org: waits and returns true if it is worth making again. Start *failures at 0. */
bool verifier_should_retry(Verifier *verifier, unsigned *failures, Err *err);

/* Looks at a page of records, which is only lent. A record may come again after a fault. */
typedef bool (*RecordVisitor)(void *context, const ReadPage *page, Err *err);

/* Reads the records with these ids, or all if there are none, resuming after passing faults. */
bool verifier_read(Verifier *verifier, size_t object, StrList ids, RecordVisitor visit, void *context, Err *err);

/* The mirror's rows for distinct ids: NULL on failure, and NULL within where there is no row. */
Value **verifier_fetch(Verifier *verifier, size_t object, const Str *ids, size_t count, Arena *arena, Err *err);

/* Adds a suspect, or replaces what is remembered of it. The caller keeps the count. */
bool verifier_suspect(Verifier *verifier, size_t object, Str id, const Suspect *suspect, Err *err);

/* Puts a row's final mismatch, if it has one, into the report. */
bool verifier_conclude(Verifier *verifier, size_t object, Str id, const Suspect *suspect, Err *err);
