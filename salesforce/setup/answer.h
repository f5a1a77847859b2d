/* Asks the org about its own set-up. Any user may be denied that, so a refusal is no failure, and an answer has
 * three values. */
#pragma once

#include "base/json/json.h"
#include "salesforce/client.h"
#include "salesforce/soql.h"

typedef enum { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES } Answer;

/* Leaves *records NULL if the org refuses. */
bool setup_query(OrgClient *client, QueryApi api, const char *soql, Json **records, Err *err);

/* Whether the record has this text under `key`, in any case. */
bool setup_record_has(const Json *record, const char *key, const char *expected);
