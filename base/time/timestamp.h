/* Clocks, and times as text. All calendar work is proleptic Gregorian in UTC, for the years 1 to 9999. */
#pragma once

#include "base/str.h"

/* Milliseconds: a duration, a reading of the monotonic clock, or a time since the epoch. */
typedef int64_t Millis;

#define TIME_NONE INT64_MIN /* not known; compares as earlier than any time */
#define TIME_NEVER INT64_MAX

#define SECONDS(count) ((Millis)(count)*1000)
#define MINUTES(count) (SECONDS(count) * 60)
#define HOURS(count) (MINUTES(count) * 60)
#define DAYS(count) (HOURS(count) * 24)

static inline Millis time_earlier(Millis a, Millis b)
{
    return a < b ? a : b;
}

static inline Millis time_later(Millis a, Millis b)
{
    return a > b ? a : b;
}

/* The sum, held to TIME_NEVER. A negative duration counts as none. */
static inline Millis time_after(Millis time, Millis duration)
{
    duration = time_later(duration, 0);
    return time > TIME_NEVER - duration ? TIME_NEVER : time + duration;
}

Millis clock_monotonic(void);
Millis clock_wall(void);

enum { TIME_TEXT_SIZE = 32 };

bool time_in_range(Millis time);

/* 2026-12-25T08:15:30.000Z, 2026-12-25 and 08:15:30.000. Each terminates the text and returns its length.
 * The time must be in range. */
size_t time_format(Millis time, char out[TIME_TEXT_SIZE]);
size_t time_format_date(Millis time, char out[TIME_TEXT_SIZE]);
size_t time_format_of_day(Millis since_midnight, char out[TIME_TEXT_SIZE]);

/* Any ISO 8601 spelling of an instant: basic or extended; calendar, ordinal or week date; T, t or a space; with or
 * without seconds; a fraction of any length after a point or comma; Z, z, UTC, +01, +0100 or +01:00. A time with no
 * zone is in UTC, as all of Salesforce's are. A date alone is not an instant. */
bool time_parse(Str text, Millis *out);

/* Whether time_format could have written the text. Much quicker than parsing it. */
bool time_is_formatted(Str text);

/* A date alone, as its midnight. */
bool time_parse_date(Str text, Millis *out);

/* 08:15, 08:15:30 or 08:15:30.250, with or without Z. */
bool time_parse_of_day(Str text, Millis *out);

/* A number and a unit: ms, s, m, h or d. The number may have a fraction; 0 needs no unit. */
bool duration_parse(Str text, Millis *out);

/* For people, in at most two units: 250ms, 12s, 3m 20s, 2d 4h. Returns out. */
const char *duration_format(Millis duration, char out[TIME_TEXT_SIZE]);
