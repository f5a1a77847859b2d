/* Which objects can have change events, and which are selected for them. It only reads. A question that the org
 * refuses to answer is no failure: its answer is unknown. */
#pragma once

#include "base/arena.h"
#include "salesforce/setup/answer.h"

/* The names of the change event entities that the org has, selected or not. None if it will not say, except that it
 * fails when the API itself is closed to the user. */
bool setup_event_entities(OrgClient *client, Arena *arena, StrList *names, Err *err);

/* By the org's `event_entities`. Where it names none, only custom objects are sure to. */
bool setup_supports_events(StrList event_entities, const char *object);

/* Whether the object is a member of any channel, which is what turns its events on. */
bool setup_is_selected(OrgClient *client, const char *object, Answer *selected, Err *err);
