/* Counts, as people read them. */
#include "base/text/count.h"

#include "base/str.h"

const char *count_format(int64_t count, char out[COUNT_TEXT_SIZE])
{
    char digits[INT64_TEXT_SIZE];
    size_t length = int64_to_text(count, digits), written = 0;
    for (size_t i = 0; i < length; i++) {
        if (i > 0 && digits[i - 1] != '-' && (length - i) % 3 == 0)
            out[written++] = ',';
        out[written++] = digits[i];
    }
    out[written] = '\0';
    return out;
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
