/* Sets of record ids that may outgrow memory, in a private temporary file that vanishes with the process. One IdSet
 * holds any number of numbered groups, and each id may carry a small note. Failures are ERR_TARGET. */
#pragma once

#include "base/arena.h"
#include "base/err.h"

typedef struct IdSet IdSet;

IdSet *id_set_new(Err *err);
void id_set_free(IdSet *set); /* NULL is allowed */

/* Adds the id unless the group has it; *added (optional) says which. */
bool id_set_add(IdSet *set, size_t group, Str id, bool *added, Err *err);

/* Adds the id, or replaces its note. */
bool id_set_put(IdSet *set, size_t group, Str id, Str note, Err *err);

bool id_set_has(IdSet *set, size_t group, Str id, bool *has, Err *err);
bool id_set_remove(IdSet *set, size_t group, Str id, Err *err);

/* Copies, so the set may change while they are in use. Ids are terminated, and notes aligned to 8 bytes. */
typedef struct {
    Str *ids, *notes;
    size_t count;
} IdPage;

/* The group's first `limit` ids that sort after `after`, bytewise. */
bool id_set_page(IdSet *set, size_t group, Str after, size_t limit, Arena *arena, IdPage *page, Err *err);
