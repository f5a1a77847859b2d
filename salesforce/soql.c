/* Escapes SOQL. */
#include "salesforce/soql.h"

#include <assert.h>

#include "base/text/codec.h"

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

void soql_make_path(Buf *path, QueryApi api, const char *soql)
{
    assert(api <= QUERY_TOOLING);
    static const char *const RESOURCES[] = {
        [QUERY_DATA] = "query", [QUERY_ALL] = "queryAll", [QUERY_TOOLING] = "tooling/query"};
    path->len = 0;
    buf_printf(path, "%s?q=", RESOURCES[api]);
    percent_encode(path, str_of(soql));
}
