/* SOQL text. */
#include "salesforce/soql.h"

#include "base/codec.h"

void soql_add_string(Buf *out, const char *text)
{
    static const char SPECIAL[] = "'\"\\\n\r\t\b\f", ESCAPES[] = "'\"\\nrtbf";
    buf_add_char(out, '\'');
    for (; *text; text++) {
        const char *special = strchr(SPECIAL, *text);
        if (special)
            buf_printf(out, "\\%c", ESCAPES[special - SPECIAL]);
        else
            buf_add_char(out, *text);
    }
    buf_add_char(out, '\'');
}

void soql_add_select(Buf *out, const ReadSpec *spec, size_t first, size_t end)
{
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

void soql_add_window(Buf *out, const ReadSpec *spec)
{
    if (!soql_has_window(spec))
        return;
    bool has_start = time_in_range(spec->from);
    if (has_start)
        add_bound(out, "WHERE", spec->stamp_field, ">=", spec->from);
    if (time_in_range(spec->until))
        add_bound(out, has_start ? "AND" : "WHERE", spec->stamp_field, "<=", spec->until);
}

void soql_make_path(Buf *path, QueryApi api, const char *soql)
{
    static const char *const RESOURCES[] = {
        [QUERY_DATA] = "query", [QUERY_ALL] = "queryAll", [QUERY_TOOLING] = "tooling/query"};
    path->len = 0;
    buf_printf(path, "%s?q=", RESOURCES[api]);
    percent_encode(path, str_of(soql));
}
