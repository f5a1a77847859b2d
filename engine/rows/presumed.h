/* Applies plain updates to one object's rows without looking them up, presuming that each row is live and older than
 * its event, as nearly all are. The target checks that as it writes. If it was wrong for any row, none is changed, and
 * the events must go the usual way. So only events that leave nothing behind but their row, and its next
 * version, are taken. */
#pragma once

#include "engine/rows/event_rules.h"

typedef struct PresumedEvent PresumedEvent;

/* Its members are presumed.c's. */
typedef struct {
    Mirror *mirror;
    EventRows rows;
    PresumedEvent *events; /* that are not sent yet */
    size_t bytes;
} Presumed;

/* Inside a transaction: whether the object's updates may go this way. */
bool presumed_suits(Mirror *mirror, Object *object, bool *suits, Err *err);

/* The arena is reset as rows are sent. Until presumed_finish, nothing else may use the target. */
Presumed presumed_start(Mirror *mirror, Object *object, Arena *arena);

/* Offers the only event that a row has. By presumed_finish, *is_taken is set if it was taken. */
bool presumed_offer(Presumed *presumed, Str packed, Str id, bool *is_taken, Err *err);

/* *held says whether the events that were taken are applied. If not, none is. */
bool presumed_finish(Presumed *presumed, bool *held, Err *err);
void presumed_free(Presumed *presumed);
