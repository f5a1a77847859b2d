/* The org's daily allowances, which every other integration shares. Short of API calls, reads wait. Short of events,
 * the stream waits, and if that lasts the objects are polled instead. Both resume by themselves.
 *
 *     AVAILABLE --refused, or under the reserve--> SHORT --for poll_every--> EXHAUSTED
 *     SHORT or EXHAUSTED --neither any longer--> AVAILABLE */
#pragma once

#include "engine/loop.h"
#include "engine/mirror.h"

typedef struct Allowances Allowances;

typedef enum {
    EVENTS_AVAILABLE,
    EVENTS_SHORT,     /* the stream waits, and keeps its position */
    EVENTS_EXHAUSTED, /* the position is given up, and objects are polled */
} EventSupply;

/* `subscribes` is false for a run that spends no events. */
Allowances *allowances_new(Loop *loop, Mirror *mirror, bool subscribes);
void allowances_free(Allowances *allowances);

/* Asks the org for its limits when that is due, and takes the answer. */
void allowances_tick(Allowances *allowances);
void allowances_ended(Allowances *allowances, const Input *input);

/* While calls are scarce, routine checks of the limits are at least this far apart. */
#define SELDOM_LIMITS_EVERY MINUTES(15)
void allowances_check_seldom(Allowances *allowances, bool seldom);

/* After ORG_API_LIMIT. */
void allowances_pause_api(Allowances *allowances, const Err *failure);
bool allowances_permit_reading(const Allowances *allowances);

/* What the stream has to tell: ORG_EVENT_LIMIT, a subscription that has proved sound, and events that it brought. */
void allowances_events_refused(Allowances *allowances, const Err *failure);
void allowances_events_flow(Allowances *allowances);
void allowances_events_spent(Allowances *allowances, size_t count);

/* A run's first subscription waits until the allowance is known, since a replay could spend the reserve at once. */
bool allowances_permit_subscribing(const Allowances *allowances, bool is_first);

/* For a stream with no subscription under way. True, once, when the shortage has lasted too long to wait out. */
bool allowances_turn_to_polling(Allowances *allowances);

EventSupply allowances_event_supply(const Allowances *allowances);

/* As the org last gave it. */
Allowance allowances_events(const Allowances *allowances);
