/* Which objects a channel carries. Where the org will not say, the answer is marked as not exact, and errs towards
 * too many. */
#pragma once

#include "base/arena.h"
#include "base/str.h"
#include "salesforce/client.h"

typedef struct {
    /* If exact: the objects that the channel carries, by its name or its members. Otherwise the user may not list the
     * members, and these are all objects that can have change events (perhaps none, if that is not known either). */
    StrList objects;
    bool exact;
    StrList filtered; /* members that have a filter expression */
} ChannelObjects;

bool org_channel_objects(OrgClient *client, const char *channel, Arena *arena, ChannelObjects *out, Err *err);
