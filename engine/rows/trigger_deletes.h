/* A trigger or a rule on one table can delete rows of another, which the org may still have. The target tells only how
 * many went, so an object that lost more rows than sfmirror deleted has all of its ids compared with the org's. */
#pragma once

#include "engine/mirror.h"

/* A zeroed one watches nothing. */
typedef struct {
    int64_t *accounted; /* for each of the mirror's objects: the target's count of deletes, as far as it is explained */
} DeleteWatch;

bool delete_watch_start(DeleteWatch *watch, Mirror *mirror, Arena *arena, Err *err);

/* Explains one more delete of the object's. */
void delete_watch_expect(DeleteWatch *watch, const Mirror *mirror, const Object *object);

/* In the same transaction: queues the reads. */
bool delete_watch_finish(DeleteWatch *watch, Mirror *mirror, Arena *arena, Err *err);
