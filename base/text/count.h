/* Counts, as people read them: in English, whatever the locale. */
#pragma once

#include <stdint.h>

enum { COUNT_TEXT_SIZE = 28 };

/* With commas between thousands. */
const char *count_format(int64_t count, char out[COUNT_TEXT_SIZE]);

/* The ending of a regular noun: "s", unless the count is 1. */
const char *plural(int64_t count);
