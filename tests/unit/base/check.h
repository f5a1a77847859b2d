/* cmocka, and assertions for tables whose rows say why they exist. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/str.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* A literal with its NULs, as an initializer of a Str. */
#define BYTES(literal)                                                                                                 \
    {                                                                                                                  \
        literal, sizeof(literal) - 1                                                                                   \
    }

static inline void check(const char *why, bool holds)
{
    if (!holds) {
        fail_msg("%s", why);
        abort(); /* not reached, which cmocka does not tell static analysis */
    }
}

static inline void check_str(const char *why, Str got, const char *expected)
{
    if (!str_is(got, expected))
        fail_msg("%s: got \"%.*s\", expected \"%s\"", why, (int)got.len, got.len ? got.data : "", expected);
}

/* NULL equals only NULL. */
static inline void check_text(const char *why, const char *got, const char *expected)
{
    check_str(why, str_of(got ? got : "(null)"), expected ? expected : "(null)");
}

static inline void check_contains(const char *why, const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("%s: \"%s\" lacks \"%s\"", why, text, part);
}
