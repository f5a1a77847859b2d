/* Proleptic Gregorian dates, from the year 1 on, as days since 1970-01-01. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int year, month, day;
} Date;

static inline bool calendar_is_leap(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static inline bool calendar_has(Date date)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (date.year < 1 || date.month < 1 || date.month > 12 || date.day < 1)
        return false;
    return date.day <= lengths[date.month - 1] + (date.month == 2 && calendar_is_leap(date.year));
}

/* Both conversions count years from March, which puts the leap day last. */
enum { DAYS_IN_400_YEARS = 146097, DAYS_FROM_MARCH_0000_TO_1970 = 719468 };

static inline int64_t calendar_days(Date date)
{
    int year = date.year - (date.month <= 2);
    int day_of_year = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
    return year * 365 + year / 4 - year / 100 + year / 400 + day_of_year - DAYS_FROM_MARCH_0000_TO_1970;
}

static inline Date calendar_date(int64_t days)
{
    int64_t since_march = days + DAYS_FROM_MARCH_0000_TO_1970;
    int era = (int)(since_march / DAYS_IN_400_YEARS);
    int day_of_era = (int)(since_march % DAYS_IN_400_YEARS);
    int year = (day_of_era - day_of_era / 1460 + day_of_era / 36524 - day_of_era / 146096) / 365;
    int day_of_year = day_of_era - (year * 365 + year / 4 - year / 100);
    int month = (5 * day_of_year + 2) / 153;
    return (Date){era * 400 + year + (month >= 10), (month + 2) % 12 + 1, day_of_year - (153 * month + 2) / 5 + 1};
}
