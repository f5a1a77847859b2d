/* The optimal string alignment distance, three rows at a time. */
#include "base/text/spelling.h"

#include <ctype.h>

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b) || (strchr("-_", a) && strchr("-_", b));
}

size_t spelling_distance(Str a, Str b)
{
    if (a.len > SPELLING_LONGEST || b.len > SPELLING_LONGEST)
        return SIZE_MAX;

    size_t rows[3][SPELLING_LONGEST + 1] = {{0}};
    for (size_t i = 0; i <= a.len; i++) {
        size_t *cost = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

        for (size_t j = 0; j <= b.len; j++) {
            if (i == 0 || j == 0) {
                cost[j] = i + j;
                continue;
            }
            cost[j] = least(above[j - 1] + !alike(a.data[i - 1], b.data[j - 1]), least(above[j], cost[j - 1]) + 1);
            if (i > 1 && j > 1 && alike(a.data[i - 1], b.data[j - 2]) && alike(a.data[i - 2], b.data[j - 1]))
                cost[j] = least(cost[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.len % 3][b.len];
}
