/* Clocks, and writing times and durations. */
#include "base/time/timestamp.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "base/alloc.h"
#include "base/time/calendar.h"

static const struct {
    const char *name;
    Millis length;
} UNITS[] = {{"d", DAYS(1)}, {"h", HOURS(1)}, {"m", MINUTES(1)}, {"s", SECONDS(1)}, {"ms", 1}};

static Millis read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return SECONDS(now.tv_sec) + now.tv_nsec / 1000000;
}

Millis clock_monotonic(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

Millis clock_wall(void)
{
    return read_clock(CLOCK_REALTIME);
}

bool time_in_range(Millis time)
{
    return time >= DAYS(calendar_days((Date){1, 1, 1})) && time < DAYS(calendar_days((Date){10000, 1, 1}));
}

/* Writes `width` digits and then `after`; returns what follows. */
static char *put(char *out, int64_t number, int width, char after)
{
    unsigned rest = (unsigned)number;
    for (int i = width - 1; i >= 0; i--, rest /= 10)
        out[i] = (char)('0' + rest % 10);
    out[width] = after;
    return out + width + 1;
}

static Millis since_midnight_of(Millis time)
{
    Millis rest = time % DAYS(1);
    return rest < 0 ? rest + DAYS(1) : rest;
}

static char *put_date(char *out, Millis time, char after)
{
    Date date = calendar_date(time / DAYS(1) - (time % DAYS(1) < 0));
    out = put(out, date.year, 4, '-');
    out = put(out, date.month, 2, '-');
    return put(out, date.day, 2, after);
}

static char *put_time_of_day(char *out, Millis since_midnight, char after)
{
    out = put(out, since_midnight / HOURS(1), 2, ':');
    out = put(out, since_midnight / MINUTES(1) % 60, 2, ':');
    out = put(out, since_midnight / SECONDS(1) % 60, 2, '.');
    return put(out, since_midnight % SECONDS(1), 3, after);
}

size_t time_format(Millis time, char out[TIME_TEXT_SIZE])
{
    char *end = put_time_of_day(put_date(out, time, 'T'), since_midnight_of(time), 'Z');
    *end = '\0';
    return (size_t)(end - out);
}

size_t time_format_date(Millis time, char out[TIME_TEXT_SIZE])
{
    return (size_t)(put_date(out, time, '\0') - out) - 1;
}

size_t time_format_of_day(Millis since_midnight, char out[TIME_TEXT_SIZE])
{
    return (size_t)(put_time_of_day(out, since_midnight, '\0') - out) - 1;
}

bool duration_parse(Str text, Millis *out)
{
    text = str_trim(text);
    Str whole = str_take_digits(&text);
    Str fraction = str_take(&text, '.') ? str_take_digits(&text) : str_of("");
    Str unit = str_trim(text);
    int64_t count = 0;
    if (whole.len > 0 ? !str_to_int64(whole, &count) : fraction.len == 0)
        return false;
    if (unit.len == 0 && count == 0 && time_fraction_of(DAYS(1), fraction) == 0) {
        *out = 0;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        /* Half of the range is left over, so that adding a duration to a time cannot overflow. */
        if (str_is_any_case(unit, UNITS[i].name) && count < TIME_NEVER / 2 / UNITS[i].length) {
            *out = count * UNITS[i].length + time_fraction_of(UNITS[i].length, fraction);
            return true;
        }
    }
    return false;
}

const char *duration_format(Millis duration, char out[TIME_TEXT_SIZE])
{
    const size_t seconds = COUNT_OF(UNITS) - 2;
    duration = time_later(duration, 0);
    size_t unit = duration == 0 ? seconds : 0;
    while (duration > 0 && unit <= seconds && duration < UNITS[unit].length)
        unit++;
    int len = snprintf(out, TIME_TEXT_SIZE, "%" PRId64 "%s", duration / UNITS[unit].length, UNITS[unit].name);
    int lesser = unit < seconds ? (int)(duration % UNITS[unit].length / UNITS[unit + 1].length) : 0;
    if (lesser > 0)
        snprintf(out + len, TIME_TEXT_SIZE - (size_t)len, " %d%s", lesser, UNITS[unit + 1].name);
    return out;
}
