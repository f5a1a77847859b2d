/* What reads have learnt about an org, so that the next one starts on the step that worked. It lasts as long as the
 * Org, and all of it is safe to share between threads. Forgetting it costs calls, never rows. */
#pragma once

#include <stdatomic.h>

#include "salesforce/read/ladder.h"

/* How much to ask for in one call. It is halved on failure, and doubled again after a run of successes. */
typedef struct {
    _Atomic size_t limit; /* 0 if there is none */
    _Atomic unsigned successes;
} BatchSize;

size_t batch_size(const BatchSize *size, size_t most);
void batch_size_halve(BatchSize *size, size_t failed_at);
void batch_size_worked(BatchSize *size, size_t most);

typedef struct {
    _Atomic unsigned failures[CALL_KIND_COUNT];               /* in a row */
    _Atomic Millis bulk_closed_until, retrieval_closed_until; /* monotonic */
    BatchSize job_page, ids;
} ObjectMemory;

ObjectMemory *read_memory_of(Org *org, const char *object);

/* Whether a new group of fields starts at this one. */
bool read_memory_is_split_at(Org *org, const char *object, const char *field);
void read_memory_split_at(Org *org, const char *object, const char *field);

/* The org's Bulk allowance. Once spent, it is left alone for an hour. read_memory_bulk_spent is true only the first
 * time since a job was last accepted. */
bool read_memory_has_bulk_allowance(Org *org);
bool read_memory_bulk_spent(Org *org);
void read_memory_bulk_accepted(Org *org);
