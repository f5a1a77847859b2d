/* What the channel's set-up keeps from the mirror, told as notices: an object that has left the channel, a member that
 * has a filter, and person accounts without Contact's events. Salesforce reports none of these as an error. */
#pragma once

#include "engine/mirror.h"
#include "engine/startup/org_facts.h"

/* A mirror's objects, for org_facts_gather. One that came by this channel is remembered as such after it is taken off
 * it. The names are borrowed from the mirror. */
KnownObjects channel_known_objects(const Mirror *mirror, Arena *arena);

/* Raises or clears the notices of each object of the facts. Call it before the objects' records follow the facts. */
void channel_notices_review(Mirror *mirror, const OrgFacts *org_facts);

/* An event has shown that the object is on the channel. */
void channel_notices_heard(Mirror *mirror, const char *object);

/* The same words, for `check`. Their texts live in the arena. */
Notice channel_notice_of_filter(const char *channel, const char *object, Arena *arena);
Notice channel_notice_of_person_accounts(void);
