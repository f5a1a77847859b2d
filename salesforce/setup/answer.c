/* Queries that the org may refuse. */
#include "salesforce/setup/answer.h"

#include <strings.h>

#include "salesforce/rest_query.h"

bool setup_record_has(const Json *record, const char *key, const char *expected)
{
    const char *text = json_text(json_get(record, key));

    return text && strcasecmp(text, expected) == 0;
}

bool setup_query(OrgClient *client, QueryApi api, const char *soql, Json **records, Err *err)
{
    RestFailure failure = {0};

    *records = rest_query(client, api, soql, &failure, err);
    return *records || rest_was_refused(&failure, err);
}
