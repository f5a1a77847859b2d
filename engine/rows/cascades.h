/* The rows that a user's foreign key deletes or changes when another row is written. The org may still have them as
 * they were, so each is queued to be read again, unless the org has deleted it too. */
#pragma once

#include "engine/rows/trigger_deletes.h"

typedef struct Cascade Cascade;

/* A zeroed one is empty. */
typedef struct {
    Arena arena;
    Map by_row;
    Cascade **rows;
    size_t count, capacity;
} Cascades;

/* Before the writes are made: notes the rows that they may reach, through any number of keys. */
bool cascades_foresee(Cascades *cascades, Mirror *mirror, const Object *object, const RowWrite *writes, size_t count,
                      Err *err);

/* Says that the row's own delete has been made. */
void cascades_excuse(Cascades *cascades, const Object *object, Str id);

/* After the writes: queues the repairs, and corrects the counts of rows, the watch's too. */
bool cascades_repair(Cascades *cascades, Mirror *mirror, DeleteWatch *watch, Err *err);

void cascades_free(Cascades *cascades);
