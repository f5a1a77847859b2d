/* A part of an object's records, by id or by time. Both are written as 15 base-62 digits, which sort as ids do. */
#pragma once

#include "base/str.h"
#include "base/time/timestamp.h"

enum { RANGE_KEY_DIGITS = 15, RANGE_KEY_BITS = 90 };

typedef struct {
    char digits[RANGE_KEY_DIGITS + 1];
} RangeKey;

/* Below and above every other key. */
extern const RangeKey RANGE_KEY_FIRST, RANGE_KEY_LAST;

/* In the order in which they are tried. */
typedef enum {
    RANGE_WHOLE,
    RANGE_BY_ID,         /* halved between the first and the last id that the org says it has there */
    RANGE_BY_TIME,       /* of the read's stamp */
    RANGE_BY_GUESSED_ID, /* halved without asking, which takes some 90 halvings */
} RangeAxis;

/* `after` is left out and `through` is included, but RANGE_KEY_FIRST and RANGE_KEY_LAST leave nothing out. */
typedef struct {
    RangeAxis axis;
    RangeKey after, through;
} Range;

/* Takes the first 15 characters. False unless they are letters and digits. */
bool range_key_parse(Str text, RangeKey *key);

/* In whole seconds since 1970. */
RangeKey range_key_of_time(Millis time);
Millis range_key_time(RangeKey key);

/* Rounded down. */
RangeKey range_key_between(RangeKey low, RangeKey high);

static inline int range_key_compare(RangeKey a, RangeKey b)
{
    return strcmp(a.digits, b.digits);
}
