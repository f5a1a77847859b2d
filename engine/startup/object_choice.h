/* Which objects the settings `objects` and `exclude_objects` choose, and why a glob leaves one out. Pure, and linear in
 * the number of objects. */
#pragma once

#include "engine/options.h"
#include "salesforce/objects/kind.h"

/* Whether `objects` holds a glob, so that the org's list is needed to know what it means. */
bool choice_has_globs(const EngineOptions *options);

bool choice_excludes(const EngineOptions *options, const char *object);

/* Whether an object that has change events is wanted, by its name alone. With no `objects`, each is unless excluded. */
bool choice_admits(const EngineOptions *options, const char *object);

/* The same, for an object that only an event has told a running mirror of: a glob leaves out what it would leave out
 * of the org's list. */
bool choice_adopts(const EngineOptions *options, const char *object);

/* The entries of a list that are names, and those that are globs. */
StrList choice_names(StrList entries, Arena *arena);
StrList choice_globs(StrList entries, Arena *arena);

/* Whether any of the globs takes an object of this kind. */
bool choice_globs_take(StrList globs, const char *object, ObjectKind kind);

/* What the globs of `objects` take from the list, and `exclude_objects` leaves. The names are the list's. */
StrList choice_match(const EngineOptions *options, const ObjectList *list, Arena *arena);

/* The entries that match nothing in the list, and so may be mistyped. */
StrList choice_unmatched(StrList entries, const ObjectList *list, Arena *arena);
