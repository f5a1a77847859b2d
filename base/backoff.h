/* Jittered exponential back-off. */
#pragma once

#include "base/time/timestamp.h"

/* The next number of a small generator that any seed starts. Not for secrets. */
uint64_t random_next(uint64_t *state);

/* The wait after the nth failure in a row, counting from 1: `first` doubled for each further failure, held to
 * `longest`, plus up to a quarter of jitter. */
Millis backoff_delay(unsigned failures, Millis first, Millis longest, uint64_t *random);
