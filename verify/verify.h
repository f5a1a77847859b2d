/* Compares a mirror with the org, row by row and field by field, in bounded memory: the `verify` command. */
#pragma once

#include "run/follow.h"
#include "verify/id_set.h"

typedef enum {
    FINDING_MISSING, /* the org has the row, and the mirror does not */
    FINDING_EXTRA,   /* the reverse */
    FINDING_DIFFERENT,
    FINDING_STALE,   /* it differs only in fields that events do not keep current */
    FINDING_PENDING, /* it differs, and a running writer has yet to get to it */
    FINDING_COUNT,
    FINDING_NONE = FINDING_COUNT,
} Finding;

const char *finding_name(Finding finding);

static inline bool finding_is_failure(Finding finding)
{
    return finding < FINDING_STALE;
}

enum { VERIFY_EXAMPLES = 5, VERIFY_EXAMPLE_FIELDS = 6, VERIFY_MAX_NOTES = 6 };

typedef struct {
    const char *id;
    const char *fields[VERIFY_EXAMPLE_FIELDS]; /* the first of those that differ */
    size_t field_count;                        /* of all that differ */
} VerifyExample;

typedef struct {
    const char *object;
    int64_t compared;    /* rows that the org has */
    int64_t mirror_rows; /* rows that the mirror has */
    int64_t vanished;    /* extra rows that are not in the org's recycle bin either */
    int64_t counts[FINDING_COUNT];
    VerifyExample examples[FINDING_COUNT][VERIFY_EXAMPLES];
    const char *problem; /* why the table could not be compared, or NULL */
    const char *notes[VERIFY_MAX_NOTES];
    size_t note_count;
} ObjectVerdict;

/* How many rows are missing, extra or different. */
int64_t verdict_wrong_rows(const ObjectVerdict *verdict);

typedef struct {
    Arena arena;
    ObjectVerdict *objects;
    size_t count;
    IdSet *found; /* the ids behind the counts, grouped by verify_group; only a vanished one has a note */
} VerifyReport;

/* FINDING_NONE's group holds the suspects: rows that differed once, and have yet to be looked at again. */
static inline size_t verify_group(size_t object, Finding finding)
{
    return object * (FINDING_COUNT + 1) + finding;
}

/* `total` is -1 while it is not known. */
typedef void (*VerifyProgress)(void *context, const char *object, int64_t rows, int64_t total, bool finished);

/* Compares the objects of options->engine.only, or else all that are not retired. It writes nothing. `progress` gets
 * options->observer_context. On failure the report says nothing; free it either way. */
bool verify_run(const FollowOptions *options, VerifyProgress progress, VerifyReport *report, Err *err);
void verify_report_free(VerifyReport *report);

typedef struct {
    int64_t queued;   /* rows */
    bool delegated;   /* a running `follow` will read them */
    int64_t withheld; /* vanished rows that only --allow-mass-delete would remove */
    int64_t rejected; /* rows that the target still refuses */
    size_t reloaded;  /* objects whose table had to be loaded again */
    size_t unmended;  /* objects that still have rows queued, or a problem */
} RepairOutcome;

/* Reads the rows that the report found from the org again, or has a running `follow` do so. */
bool verify_repair(const FollowOptions *options, const VerifyReport *report, RepairOutcome *outcome, Err *err);
