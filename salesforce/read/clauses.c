/* Writes the clauses of a read's SOQL. */
#include "salesforce/read/clauses.h"

#include <assert.h>

#include "schema/name.h"

void soql_add_select(Buf *out, const ReadSpec *spec, size_t first, size_t end)
{
    assert(first >= 1 && end <= spec->field_count);
    buf_add_text(out, "SELECT Id");
    for (size_t i = first; i < end; i++)
        buf_printf(out, ",%s", spec->fields[i].name);
    buf_printf(out, " FROM %s", spec->object);
}

bool soql_has_window(const ReadSpec *spec)
{
    return spec->stamp_field && (time_in_range(spec->from) || time_in_range(spec->until));
}

/* Stamps are whole seconds and both ends are included, so dropping the fraction loses no row at either end. */
static void add_bound(Buf *out, const char *keyword, const char *field, const char *comparison, Millis time)
{
    char text[TIME_TEXT_SIZE];
    size_t length = time_format(time, text) - strlen(".000Z");
    buf_printf(out, " %s %s %s %.*sZ", keyword, field, comparison, (int)length, text);
}

const char *soql_add_where(Buf *out, const ReadSpec *spec)
{
    const char *keyword = "WHERE";
    if (spec->condition) {
        buf_printf(out, " WHERE (%s)", spec->condition);
        keyword = "AND";
    }
    if (spec->stamp_field && time_in_range(spec->from)) {
        add_bound(out, keyword, spec->stamp_field, ">=", spec->from);
        keyword = "AND";
    }
    if (spec->stamp_field && time_in_range(spec->until)) {
        add_bound(out, keyword, spec->stamp_field, "<=", spec->until);
        keyword = "AND";
    }
    return keyword;
}

static void add_range_bound(Buf *out, const char *keyword, const ReadSpec *spec, RangeAxis axis, const char *comparison,
                            RangeKey key)
{
    char id[ID_SIZE];
    if (axis == RANGE_BY_TIME)
        add_bound(out, keyword, spec->stamp_field, comparison, range_key_time(key));
    else if (id_normalize(str_of(key.digits), id))
        buf_printf(out, " %s Id %s '%s'", keyword, comparison, id);
}

void soql_add_range(Buf *out, const char *keyword, const ReadSpec *spec, const Range *range)
{
    if (range->axis == RANGE_WHOLE)
        return;
    bool is_first = range_key_compare(range->after, RANGE_KEY_FIRST) == 0;
    add_range_bound(out, keyword, spec, range->axis, is_first ? ">=" : ">", range->after);
    if (range_key_compare(range->through, RANGE_KEY_LAST) != 0)
        add_range_bound(out, "AND", spec, range->axis, "<=", range->through);
}
