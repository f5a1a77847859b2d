/* What the engine does about the refusals that a read cannot get round by itself: of a stamp, and of an object that has
 * no table yet. Both are remembered for the run, shown by `status`, and put to the org afresh by the next run. */
#pragma once

#include "engine/mirror.h"
#include "engine/startup/org_facts.h"

/* After ORG_BAD_STAMP. False if that stamp had been refused before, so that there is nothing new to try. */
bool refusals_add_stamp(Mirror *mirror, Object *object, const Err *failure);

/* Takes the refused stamps out of the object's describe, which then names the next one, or none. */
void refusals_skip_stamps(Mirror *mirror, const Object *object, Describe *describe);

/* Whether a run goes on without a named object that the org would not describe: it does if the name cannot be a typo,
 * and there is another object to mirror. */
bool refusals_spare_run(const OrgFacts *org_facts, const ObjectFacts *object);

/* Raises `object_refused` for each object of the facts that can get no table, and clears it for the rest. Gives the
 * first that the user named in `first_named`, whose kind is otherwise ERR_NONE. */
void refusals_report_objects(Mirror *mirror, const OrgFacts *org_facts, Err *first_named);

/* Whether a setting or an argument names the object. */
bool object_was_named(const EngineOptions *options, const char *object);
