/* What the org says about itself. None of these waits for the API reserve. */
#pragma once

#include "salesforce/org.h"
#include "schema/describe.h"

/* With `streamed`, it also asks for the object's event schema, to learn which fields events lack; doing without that
 * is no failure. An object that is unknown or cannot be queried is ORG_BAD_OBJECT. */
Describe *org_describe(OrgClient *client, const char *object, bool streamed, Err *err);

typedef struct {
    /* If exact: the objects that the channel carries, by its name or its members. Otherwise the user may not list the
     * members, and these are all objects that can have change events (perhaps none, if that is not known either). */
    StrList objects;
    bool exact;
    StrList filtered; /* members that have a filter expression */
} ChannelObjects;

bool org_channel_objects(OrgClient *client, const char *channel, Arena *arena, ChannelObjects *out, Err *err);

typedef struct {
    Allowance daily;
    Allowance monthly; /* the add-on's entitlement, which Salesforce counts once a day */
} EventLimits;

/* Asks for the allowances, and brings org_api_allowance up to date. If the user may not ask, it succeeds with the event
 * allowance unknown, and the API allowance is that of the reply's header, or unknown. */
bool org_limits(OrgClient *client, EventLimits *events, Err *err);
