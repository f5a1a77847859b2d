/* Several reads in one API call, by `POST composite`. Each gets its first page so. Whatever does not simply succeed is
 * left to org_read, which says what is wrong or finds another way: so nothing fails here, and no read takes another
 * with it. */
#pragma once

#include "salesforce/client.h"
#include "salesforce/read/page.h"
#include "salesforce/read/pause.h"
#include "salesforce/read/spec.h"

typedef struct {
    const ReadSpec *spec; /* with no ids and no cursor */
    void *context;        /* for the handler */
    ReadPause pause;      /* the outcome: PAUSE_NONE only if every record has been handed over */
} GatheredRead;

/* Of at most READ_MAX_GATHERED reads. */
void org_read_gathered(OrgClient *client, GatheredRead *reads, size_t count, ReadHandler handler);
