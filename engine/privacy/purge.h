/* Takes rows out of a table for good, under soft deletes too, by the path that every write takes. So each leaves a
 * tombstone, and the user's keys and triggers are dealt with as for any delete. Inside a transaction. */
#pragma once

#include "engine/mirror.h"

/* The ids are distinct, and need have no row. Adds to `refused`, which may be NULL, those that the target would not
 * delete; each is also rejected. The map borrows the ids. */
bool purge_rows(Mirror *mirror, Object *object, const Str *ids, size_t count, Map *refused, Err *err);

/* Applies `soft_delete_keep` to each object that the run keeps in step. */
bool purge_expired_rows(Mirror *mirror, Err *err);
