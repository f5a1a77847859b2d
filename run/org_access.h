/* One reading of the settings, with the way to the org that they give. A reload replaces it whole. */
#pragma once

#include "engine/mirror.h"
#include "engine/startup/org_facts.h"
#include "run/follow_options.h"

typedef struct {
    const FollowOptions *options;
    Org *org;
    bool logged_in;
    ObjectList list; /* as last fetched, so that the next call can be conditional */
} OrgAccess;

/* Dials nothing. Fails with ERR_USAGE if the options cannot work; close it either way. */
bool org_access_open(OrgAccess *access, const FollowOptions *options, Err *err);
void org_access_close(OrgAccess *access);

/* Logs in if need be, and gathers what a start must know. Free the facts whether or not this fails. */
bool org_access_ask(OrgAccess *access, const Cancel *cancel, Mirror *mirror, OrgFacts *org_facts, Err *err);
