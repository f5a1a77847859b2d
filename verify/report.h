/* What a verification found, by object. It holds ids and the names of fields, and never a record's contents. */
#pragma once

#include "verify/id_set.h"

/* How a row differs from the org's record, the gravest first. */
typedef enum {
    MISMATCH_MISSING, /* the org has the row, and the mirror does not */
    MISMATCH_EXTRA,   /* the reverse */
    MISMATCH_DIFFERENT,
    MISMATCH_STALE,   /* it differs only in fields that events do not keep current */
    MISMATCH_PENDING, /* it differs, and a running writer has yet to get to it */
    MISMATCH_COUNT,
    MISMATCH_NONE = MISMATCH_COUNT,
} Mismatch;

const char *mismatch_name(Mismatch mismatch);

static inline bool mismatch_is_failure(Mismatch mismatch)
{
    return mismatch < MISMATCH_STALE;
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
    int64_t counts[MISMATCH_COUNT];
    VerifyExample examples[MISMATCH_COUNT][VERIFY_EXAMPLES];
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

/* MISMATCH_NONE's group holds the suspects: rows that differed once, and have yet to be looked at again. */
static inline size_t verify_group(size_t object, Mismatch mismatch)
{
    return object * (MISMATCH_COUNT + 1) + mismatch;
}

void verify_report_free(VerifyReport *report);

/* Told how far the scan of an object has got. `total` is -1 while it is not known. */
typedef void (*VerifyProgress)(void *context, const char *object, int64_t rows, int64_t total, bool finished);
