/* Decides when a problem's start and end are told. It has no clock and no I/O.
 *
 * A problem is known by its code and object. Its start is due once it has been there for the whole hold, and its end
 * once it has been gone as long. What is due stays due until it is marked as told, or is no longer true. */
#pragma once

#include "base/time/timestamp.h"
#include "monitor/diagnostic.h"

typedef enum { ALERT_RESOLVED, ALERT_FIRING } AlertState;

typedef struct {
    AlertState state;
    Diagnostic problem; /* as it was last seen */
} Alert;

typedef struct AlertHold AlertHold;

AlertHold *alert_hold_new(void);
void alert_hold_free(AlertHold *hold);

/* `problems` are all that there are at `now`. They are copied. */
void alert_hold_update(AlertHold *hold, const Diagnostic *problems, size_t count, Millis now, Millis length);

/* The first that is due, whose texts last until the next update. */
bool alert_hold_next(const AlertHold *hold, Alert *alert);

/* Marks the one that alert_hold_next gives. */
void alert_hold_mark_told(AlertHold *hold);

/* Forgets the problems of every other code, without telling their end. */
void alert_hold_keep_only(AlertHold *hold, const char *code);

/* Whether the start of a problem with this code has been told, and not its end. */
bool alert_hold_has_told(const AlertHold *hold, const char *code);

/* Takes it that the problem's start has been told, by someone else, unless the hold knows its code already. */
void alert_hold_assume_told(AlertHold *hold, const Diagnostic *problem);
