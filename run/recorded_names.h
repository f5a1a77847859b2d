/* Shows the mirror's patterns the names that `apply` meets. With no org to describe an object, a field is known only
 * from the tables, from --schemas, and from the events themselves. */
#pragma once

#include "base/cancel.h"
#include "engine/mirror.h"
#include "events/recorded/file_source.h"
#include "schema/plan.h"

typedef struct RecordedNames RecordedNames;

/* Before anything is added to the mirror. It meets the stored columns and the describes; `schemas` may be NULL. */
RecordedNames *recorded_names_new(Mirror *mirror, const SchemaDir *schemas);
void recorded_names_free(RecordedNames *names);

/* Fails with ERR_USAGE, having written nothing, if an exclusion seems to mistype a field of a table that the run would
 * create. To know, it reads regular files ahead, for as long as an exclusion with no wildcard has matched nothing. */
bool recorded_names_check_ahead(RecordedNames *names, StrList files, const Cancel *cancel, Err *err);

void recorded_names_meet(RecordedNames *names, const FileEvent *event);

/* Takes out of a plan that was inferred from an event what must not be stored. Fails like the check ahead, for what a
 * pipe has only brought now. */
bool recorded_names_screen(const RecordedNames *names, const Object *object, Plan *plan, Err *err);
