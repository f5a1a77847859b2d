/* Matches the globs of `objects` with the org. An object that no setting names and the mirror does not have yet must
 * first show that it can be read; one that cannot is left out, and is no failure. It only reads. */
#pragma once

#include "engine/startup/object_choice.h"

typedef struct {
    StrList taken;           /* some of them may be named too */
    size_t left_out;         /* objects that a glob matches, and that are neither taken, named nor excluded */
    StrList idle_globs;      /* of `objects`: they match nothing */
    StrList idle_exclusions; /* likewise, of `exclude_objects` */
} Matching;

/* `mirrored` are the objects that the mirror has. *list is brought up to date, with one conditional call, unless the
 * settings have no need of it. */
bool matching_make(OrgClient *client, const EngineOptions *options, StrList mirrored, ObjectList *list, Arena *arena,
                   Matching *matching, Err *err);

/* Whether the globs now take other objects than are mirrored. While the org is as it was, this costs that one call, and
 * a trial of those that could not be read before. */
bool matching_has_changed(OrgClient *client, const EngineOptions *options, StrList mirrored, ObjectList *list,
                          bool *changed, Err *err);

/* Of the objects that `objects` and `poll` give by name. Free it. */
NameMap matching_named(const EngineOptions *options);
