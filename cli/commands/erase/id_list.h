/* Record ids as people hand them over: as arguments, or as a saved list. Since what is read here gets erased, nothing
 * is guessed: text that is no id, or a table with no column called Id, is ERR_INPUT. A message never quotes the list,
 * whose other cells may be personal. */
#pragma once

#include "base/arena.h"
#include "base/err.h"
#include "base/map.h"

enum { ID_LIST_MAX_IDS = 100000, ID_LIST_MAX_BYTES = 64 << 20 };

/* A zeroed list is empty. */
typedef struct {
    Arena arena;
    Map seen;
    Str *ids; /* of 18 characters, distinct and terminated */
    size_t count, capacity;
} IdList;

bool id_list_add(IdList *list, Str text, Err *err);

/* One id a line, or all on one line, or CSV with a column called Id, split by commas, semicolons, tabs or bars. Quotes,
 * blank lines, # comments, a heading, and titles above it are passed over. */
bool id_list_add_saved(IdList *list, Str text, Err *err);

void id_list_free(IdList *list);
