/* Reads records, in bounded memory, by whichever API suits. Deleted and archived records are included. */
#pragma once

#include "salesforce/client.h"
#include "salesforce/read/page.h"
#include "salesforce/read/pause.h"
#include "salesforce/read/spec.h"
#include "schema/value.h"

/* True only when every record has been handed over. Before each request it fails with ORG_API_LIMIT if the allowance
 * is under the reserve. A read of a window that fits one reply costs one API call. What the org refuses is asked for in
 * another way (ladder.h) until none is left; the last page of a failed read then brings the cursor for the next
 * attempt. A read that resumes or starts over may hand a record over again. */
bool org_read(OrgClient *client, const ReadSpec *spec, ReadHandler handler, void *context, Err *err);

/* The same, but it waits for no Bulk job, and breaks off a long download. It is then true too, with `pause` set. */
bool org_read_turn(OrgClient *client, const ReadSpec *spec, ReadHandler handler, void *context, ReadPause *pause,
                   Err *err);

/* How long to wait before asking after a Bulk job again. */
Millis read_job_check_delay(Millis waited);

/* Whether the org lets the object be read at all, in one call. A query that is only too heavy passes, as org_read would
 * find another way. */
bool org_try_read(OrgClient *client, const char *object, Err *err);
