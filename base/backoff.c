/* Jittered exponential back-off. */
#include "base/backoff.h"

/* SplitMix64. */
uint64_t random_next(uint64_t *state)
{
    *state += 0x9e3779b97f4a7c15U;
    uint64_t mixed = *state;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31);
}

Millis backoff_delay(unsigned failures, Millis first, Millis longest, uint64_t *random)
{
    Millis delay = time_earlier(first, longest);
    if (delay <= 0)
        return 0;
    for (unsigned i = 1; i < failures && delay < longest; i++)
        delay = time_earlier(time_after(delay, delay), longest);
    return time_after(delay, (Millis)(random_next(random) % (uint64_t)(delay / 4 + 1)));
}
