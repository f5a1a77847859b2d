/* Clocks, and times and durations as text.
 *
 * strptime reads neither fractions nor week dates, which the manual promises. With timegm it also takes 1,530
 * instructions (by callgrind) where time_parse takes 260, and every row has several times. */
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

/* The share of `unit` that the digits after a decimal point stand for, rounded down. */
static Millis time_fraction_of(Millis unit, Str digits)
{
    Millis share = 0;
    for (size_t i = digits.len; i > 0; i--)
        share = (share + unit * (digits.data[i - 1] - '0')) / 10;
    return share;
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

enum { DATE_LENGTH = 10, MILLISECONDS_END = 23 }; /* in 2026-12-25T08:15:30.000Z */

/* The number that `count` digits spell, or -1. */
static inline int digits_at(const char *text, size_t count)
{
    int number = 0;
    for (size_t i = 0; i < count; i++) {
        if (!ascii_is_digit(text[i]))
            return -1;
        number = number * 10 + (text[i] - '0');
    }
    return number;
}

/* Takes exactly `count` digits; -1 if they are not there. */
static int take_number(Str *rest, size_t count)
{
    int number = rest->len >= count ? digits_at(rest->data, count) : -1;
    if (number >= 0)
        *rest = str_after(*rest, count);
    return number;
}

/* Week 1 is the one that holds 4 January, and weeks start on Monday. */
static int64_t first_monday(int year)
{
    int64_t fourth = calendar_days((Date){year, 1, 4});
    int64_t since_monday = ((fourth + 3) % 7 + 7) % 7; /* day 0 was a Thursday */
    return fourth - since_monday;
}

static bool take_week_date(Str *rest, int year, bool extended, int64_t *days)
{
    int week = take_number(rest, 2);
    int weekday = !extended || str_take(rest, '-') ? take_number(rest, 1) : -1;
    *days = first_monday(year) + (week - 1) * 7 + weekday - 1;
    return week >= 1 && weekday >= 1 && weekday <= 7 && *days < first_monday(year + 1);
}

static bool take_date(Str *rest, int64_t *days)
{
    int year = take_number(rest, 4);
    if (year < 1)
        return false;
    bool extended = str_take(rest, '-');
    if (str_take(rest, 'W'))
        return take_week_date(rest, year, extended, days);
    Str ahead = *rest;
    if (str_take_digits(&ahead).len == 3) {
        int ordinal = take_number(rest, 3);
        *days = calendar_days((Date){year, 1, 1}) + ordinal - 1;
        return ordinal >= 1 && ordinal <= 365 + calendar_is_leap(year);
    }
    Date date = {.year = year, .month = take_number(rest, 2)};
    date.day = !extended || str_take(rest, '-') ? take_number(rest, 2) : -1;
    if (!calendar_has(date))
        return false;
    *days = calendar_days(date);
    return true;
}

/* Hours, then minutes and seconds if they are there; the last of them may have a fraction. 24:00 and a leap second
 * run over into what follows. */
static bool take_time_of_day(Str *rest, Millis *out)
{
    int hour = take_number(rest, 2);
    if (hour < 0 || hour > 24)
        return false;
    *out = HOURS(hour);
    bool extended = rest->len > 0 && rest->data[0] == ':';
    Millis unit = HOURS(1);
    while (unit > SECONDS(1) && (extended ? str_take(rest, ':') : rest->len > 0 && ascii_is_digit(rest->data[0]))) {
        unit /= 60;
        int count = take_number(rest, 2);
        if (count < 0 || count > (unit == SECONDS(1) ? 60 : 59))
            return false;
        *out += count * unit;
    }
    if (str_take(rest, '.') || str_take(rest, ',')) {
        Str fraction = str_take_digits(rest);
        if (fraction.len == 0)
            return false;
        *out += time_fraction_of(unit, fraction);
    }
    return hour < 24 || *out == DAYS(1);
}

/* How far the zone, which is all of the text, is ahead of UTC. */
static bool parse_zone(Str zone, Millis *ahead)
{
    *ahead = 0;
    if (zone.len == 0)
        return true;
    str_take(&zone, ' ');
    if (str_is_any_case(zone, "Z") || str_is_any_case(zone, "UTC") || str_is_any_case(zone, "GMT"))
        return true;
    bool behind = str_take(&zone, '-');
    if (!behind && !str_take(&zone, '+'))
        return false;
    int hours = take_number(&zone, 2);
    int minutes = str_take(&zone, ':') || zone.len > 0 ? take_number(&zone, 2) : 0;
    *ahead = (behind ? -1 : 1) * (HOURS(hours) + MINUTES(minutes));
    return zone.len == 0 && hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60;
}

/* The quick way for the two spellings that Salesforce uses, which differ only in what follows the milliseconds. */
static inline bool parse_usual(const char *text, Date *date, Millis *since_midnight)
{
    if (text[4] != '-' || text[7] != '-' || text[DATE_LENGTH] != 'T' || text[13] != ':' || text[16] != ':' ||
        text[19] != '.')
        return false;
    *date = (Date){digits_at(text, 4), digits_at(text + 5, 2), digits_at(text + 8, 2)};
    int hour = digits_at(text + 11, 2);
    int minute = digits_at(text + 14, 2);
    int second = digits_at(text + 17, 2);
    int millis = digits_at(text + 20, 3);
    *since_midnight = HOURS(hour) + MINUTES(minute) + SECONDS(second) + millis;
    return calendar_has(*date) && (hour | minute | second | millis) >= 0 && hour < 24 && minute < 60 && second < 60;
}

static bool ends_in_z(Str text)
{
    return text.len == MILLISECONDS_END + 1 && text.data[MILLISECONDS_END] == 'Z';
}

static bool ends_in_zero_offset(Str text)
{
    return text.len == MILLISECONDS_END + 5 && memcmp(text.data + MILLISECONDS_END, "+0000", 5) == 0;
}

bool time_is_formatted(Str text)
{
    Date date;
    Millis since_midnight = 0;
    return ends_in_z(text) && parse_usual(text.data, &date, &since_midnight);
}

bool time_parse(Str text, Millis *out)
{
    Date date;
    Millis since_midnight = 0;
    if ((ends_in_z(text) || ends_in_zero_offset(text)) && parse_usual(text.data, &date, &since_midnight)) {
        *out = DAYS(calendar_days(date)) + since_midnight;
        return true;
    }
    int64_t days = 0;
    Millis ahead = 0;
    if (!take_date(&text, &days) || !(str_take(&text, 'T') || str_take(&text, 't') || str_take(&text, ' ')) ||
        !take_time_of_day(&text, &since_midnight) || !parse_zone(text, &ahead))
        return false;
    Millis time = DAYS(days) + since_midnight - ahead;
    if (!time_in_range(time))
        return false;
    *out = time;
    return true;
}

bool time_parse_date(Str text, Millis *out)
{
    int64_t days = 0;
    if (!take_date(&text, &days) || text.len > 0 || !time_in_range(DAYS(days)))
        return false;
    *out = DAYS(days);
    return true;
}

bool time_parse_of_day(Str text, Millis *out)
{
    Millis since_midnight = 0;
    Millis ahead = 0;
    bool has_minutes = text.len > 2 && text.data[2] == ':';
    if (!has_minutes || !take_time_of_day(&text, &since_midnight) || since_midnight >= DAYS(1) ||
        !parse_zone(text, &ahead) || ahead != 0)
        return false;
    *out = since_midnight;
    return true;
}
