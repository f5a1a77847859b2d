/* Arithmetic on base-62 digits. */
#include "salesforce/read/range.h"

enum { BASE = 62, TIME_DIGITS = 7 /* enough for the year 9999 */ };

static const char DIGITS[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

const RangeKey RANGE_KEY_FIRST = {"000000000000000"};
const RangeKey RANGE_KEY_LAST = {"zzzzzzzzzzzzzzz"};

static int value_of_digit(char digit)
{
    return (int)(strchr(DIGITS, digit) - DIGITS);
}

bool range_key_parse(Str text, RangeKey *key)
{
    if (text.len < RANGE_KEY_DIGITS)
        return false;
    *key = RANGE_KEY_FIRST;
    memcpy(key->digits, text.data, RANGE_KEY_DIGITS);
    return strspn(key->digits, DIGITS) == RANGE_KEY_DIGITS;
}

RangeKey range_key_of_time(Millis time)
{
    RangeKey key = RANGE_KEY_FIRST;
    size_t at = RANGE_KEY_DIGITS;
    for (int64_t rest = time / SECONDS(1); rest > 0; rest /= BASE)
        key.digits[--at] = DIGITS[rest % BASE];
    return key;
}

Millis range_key_time(RangeKey key)
{
    int64_t seconds = 0;
    for (size_t at = RANGE_KEY_DIGITS - TIME_DIGITS; at < RANGE_KEY_DIGITS; at++)
        seconds = seconds * BASE + value_of_digit(key.digits[at]);
    return SECONDS(seconds);
}

RangeKey range_key_between(RangeKey low, RangeKey high)
{
    int sum[RANGE_KEY_DIGITS], carry = 0;
    for (size_t at = RANGE_KEY_DIGITS; at-- > 0;) {
        carry += value_of_digit(low.digits[at]) + value_of_digit(high.digits[at]);
        sum[at] = carry % BASE;
        carry /= BASE;
    }
    RangeKey middle = RANGE_KEY_FIRST;
    for (size_t at = 0; at < RANGE_KEY_DIGITS; at++) {
        carry = carry * BASE + sum[at];
        middle.digits[at] = DIGITS[carry / 2];
        carry %= 2;
    }
    return middle;
}
