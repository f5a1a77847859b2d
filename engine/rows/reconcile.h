/* Stores what reads of the org return, inside a transaction, without ever undoing a newer event. Records take the path
 * that events take: the projection, pending writes, and a flush. A row that is equal already is not written. */
#pragma once

#include "engine/reads/read_fields.h"

/* `task` is the object's running read, or a stand-in of kind READ_REPAIR. */
bool reconcile_page(Mirror *mirror, Object *object, const ReadTask *task, const ReadPage *page, Arena *scratch,
                    Err *err);

typedef enum {
    DENIED_OUTRIGHT,     /* the org has no such record */
    DENIED_BY_CONDITION, /* it has, but that fails `where`: its row goes even under soft deletes */
} Denial;

bool reconcile_denied(Mirror *mirror, Object *object, const Str *ids, size_t count, Denial denial, Arena *scratch,
                      Err *err);

/* Whether the task asks for every record, so that it tells which are gone. */
bool read_is_of_all_records(const ReadTask *task);

/* Whether a first load is under way whose pages the target may still be storing when the next one comes. */
bool read_may_defer_writes(const Mirror *mirror, const Object *object, const ReadTask *task);
