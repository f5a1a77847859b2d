#include "engine/intervals.h"

#include "schema/filter.h"

Millis intervals_of(Intervals intervals, const char *object)
{
    for (size_t i = 0; i < intervals.rules.count; i++)
        if (glob_matches(intervals.rules.items[i].glob, object))
            return intervals.rules.items[i].every;
    return intervals.usual;
}
