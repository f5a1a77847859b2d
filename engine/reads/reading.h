/* Runs each object's reads, one at a time and in order. A read's progress is stored with the rows that it has brought,
 * so after a failure or a restart it goes on from there. */
#pragma once

#include "engine/failures.h"

typedef struct Reading Reading;

Reading *reading_new(Loop *loop, Mirror *mirror, Allowances *allowances, Failures *failures);
void reading_free(Reading *reading);

/* Requests the reads that can start, in their turns (turns.h), in up to ENGINE_MAX_READS calls. */
bool reading_tick(Reading *reading, Err *err);

/* The ticket is that of a read in flight. A page needs an open transaction. */
bool reading_page(Reading *reading, uint64_t ticket, const ReadPage *page, Err *err);
bool reading_ended(Reading *reading, const Input *input, Err *err);

/* Makes a request for the task's fields and window. */
Request *reading_request(Reading *reading, const Object *object, const ReadTask *task, Lane lane);

/* Whether the object's schema is settled enough to read it, no repair is under way, and the allowance permits. */
bool reading_is_possible(const Reading *reading, const Object *object);
