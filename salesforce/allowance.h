/* How much of one of the org's limits is used. An allowance that is not known never holds anything back. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A daily allowance. `max` is 0 while it is not known. */
typedef struct {
    int64_t used, max;
} Allowance;

static inline bool allowance_is_under(Allowance allowance, double reserve)
{
    return allowance.max > 0 && (double)(allowance.max - allowance.used) < reserve * (double)allowance.max;
}
