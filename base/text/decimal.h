/* Decimal numbers as text. No digit passes through a double. */
#pragma once

#include "base/str.h"

enum { DECIMAL_MAX_EXPONENT = 400 };

/* A number taken apart. It borrows its digits, which are those of `whole` and then those of `fraction`. */
typedef struct {
    bool negative;
    Str whole, fraction; /* between them, no zero at either end; both are empty for 0 */
    ptrdiff_t point;     /* how many digits stand before the point; it may lie outside them */
} Decimal;

/* An optional sign, digits with an optional point, and an optional exponent of at most DECIMAL_MAX_EXPONENT. */
bool decimal_parse(Str text, Decimal *out);

/* Writes the canonical form, which has no exponent, plus sign, or needless zero or point, and returns its length.
 * `out` needs decimal_size bytes, and is not terminated. */
size_t decimal_write(const Decimal *decimal, char *out);
size_t decimal_size(const Decimal *decimal);

bool decimal_is_whole(const Decimal *decimal);

/* The greatest whole number that is not above it. False if that does not fit. */
bool decimal_floor(const Decimal *decimal, int64_t *out);
