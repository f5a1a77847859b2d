/* Decimal numbers as text. */
#include "base/text/decimal.h"

#include <stdlib.h>

/* Takes an optional sign, and tells whether it was a minus. */
static bool take_sign(Str *rest)
{
    return !str_take(rest, '+') && str_take(rest, '-');
}

static bool take_exponent(Str *rest, int64_t *exponent)
{
    if (!str_take(rest, 'e') && !str_take(rest, 'E'))
        return true;
    bool negative = take_sign(rest);
    if (!str_to_int64(str_take_digits(rest), exponent) || *exponent > DECIMAL_MAX_EXPONENT)
        return false;
    if (negative)
        *exponent = -*exponent;
    return true;
}

static void drop_leading_zeros(Str *digits, ptrdiff_t *point)
{
    while (str_take(digits, '0'))
        --*point;
}

static void drop_trailing_zeros(Str *digits)
{
    while (digits->len > 0 && digits->data[digits->len - 1] == '0')
        digits->len--;
}

static size_t digit_count(const Decimal *decimal)
{
    return decimal->whole.len + decimal->fraction.len;
}

bool decimal_parse(Str text, Decimal *out)
{
    out->negative = take_sign(&text);
    out->whole = str_take_digits(&text);
    out->fraction = str_take(&text, '.') ? str_take_digits(&text) : str_of("");
    int64_t exponent = 0;
    if (digit_count(out) == 0 || !take_exponent(&text, &exponent) || text.len > 0)
        return false;

    out->point = (ptrdiff_t)out->whole.len + (ptrdiff_t)exponent;
    drop_leading_zeros(&out->whole, &out->point);
    if (out->whole.len == 0)
        drop_leading_zeros(&out->fraction, &out->point);
    drop_trailing_zeros(&out->fraction);
    if (out->fraction.len == 0)
        drop_trailing_zeros(&out->whole);
    if (digit_count(out) == 0) {
        out->negative = false;
        out->point = 0;
    }
    return true;
}

/* Zeros go on for ever on both sides of the digits. */
static char digit_at(const Decimal *decimal, ptrdiff_t place)
{
    if (place < 0 || (size_t)place >= digit_count(decimal))
        return '0';
    if ((size_t)place < decimal->whole.len)
        return decimal->whole.data[place];
    return decimal->fraction.data[(size_t)place - decimal->whole.len];
}

bool decimal_is_whole(const Decimal *decimal)
{
    return decimal->point >= (ptrdiff_t)digit_count(decimal);
}

size_t decimal_size(const Decimal *decimal)
{
    return strlen("-0.") + digit_count(decimal) + (size_t)labs(decimal->point);
}

size_t decimal_write(const Decimal *decimal, char *out)
{
    size_t len = 0;
    if (decimal->negative)
        out[len++] = '-';
    if (decimal->point <= 0)
        out[len++] = '0';
    for (ptrdiff_t place = 0; place < decimal->point; place++)
        out[len++] = digit_at(decimal, place);
    if (!decimal_is_whole(decimal))
        out[len++] = '.';
    for (ptrdiff_t place = decimal->point; place < (ptrdiff_t)digit_count(decimal); place++)
        out[len++] = digit_at(decimal, place);
    return len;
}

bool decimal_floor(const Decimal *decimal, int64_t *out)
{
    int64_t number = 0;
    for (ptrdiff_t place = 0; place < decimal->point; place++) {
        int digit = digit_at(decimal, place) - '0';
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, decimal->negative ? -digit : digit, &number))
            return false;
    }
    if (decimal->negative && !decimal_is_whole(decimal) && __builtin_sub_overflow(number, 1, &number))
        return false;
    *out = number;
    return true;
}
