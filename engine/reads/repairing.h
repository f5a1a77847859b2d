/* Reads queued rows from the org by id. While a repair is under way nothing else is written, so what it brings cannot
 * be older than the row, and even a record that never stops changing gets mended. An id leaves the queue only in the
 * commit that stores the org's answer for it. */
#pragma once

#include "engine/reads/reading.h"

typedef struct Repairing Repairing;

Repairing *repairing_new(Loop *loop, Mirror *mirror, Failures *failures, Reading *reading);
void repairing_free(Repairing *repairing);

/* Starts a repair if one is due and LANE_URGENT is free. Objects take turns. */
bool repairing_tick(Repairing *repairing, Err *err);

/* A page needs an open transaction. */
bool repairing_page(Repairing *repairing, const ReadPage *page, Err *err);
bool repairing_ended(Repairing *repairing, const Err *failure, Err *err);
