/* The writer's part of `erase`. An erased record loses its row, its versions, its rows in field-history objects and its
 * rejections, in the commit that lists it in _sfmirror_erased. From then on the projection turns it away. A record
 * whose row the target will not delete is not erased, and its request says why. */
#pragma once

#include "engine/mirror.h"
#include "state/privacy/erased.h"

/* Carries out and answers the requests that wait. If there are any, it leaves a transaction open that is due. */
bool erasure_take_requests(Mirror *mirror, Err *err);

/* Logs each field-history table of these records' objects in which their rows cannot be told from the others. */
void erasure_warn_of_what_stays(const Mirror *mirror, const RecordRef *records, size_t count);
