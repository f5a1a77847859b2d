/* The poll_every setting: how often each polled object is read. */
#pragma once

#include "base/time/timestamp.h"

typedef struct {
    const char *glob; /* of API names, ignoring case */
    Millis every;
} IntervalRule;

/* In the order that they were written. */
typedef struct {
    const IntervalRule *items;
    size_t count;
} IntervalRules;

typedef struct {
    Millis usual; /* for an object that no rule matches */
    IntervalRules rules;
} Intervals;

/* That of the first rule that matches. */
Millis intervals_of(Intervals intervals, const char *object);
