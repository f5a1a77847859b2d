/* Memory that is released all at once. A zeroed Arena is ready to use, and may be moved by assignment. */
#pragma once

#include "base/alloc.h"
#include "base/str.h"

typedef struct ArenaBlock ArenaBlock;

typedef struct {
    ArenaBlock *blocks;
    char *next, *end;
    size_t used; /* bytes handed out since the last reset */
} Arena;

/* Aligned to 8 bytes and not cleared. A size of 0 is allowed. */
NEVER_NULL void *arena_alloc(Arena *arena, size_t size);
NEVER_NULL void *arena_calloc(Arena *arena, size_t count, size_t size);

/* The copies are terminated. arena_strdup of NULL is NULL. */
NEVER_NULL char *arena_text(Arena *arena, Str text);
char *arena_strdup(Arena *arena, const char *text);
NEVER_NULL PRINTF_LIKE(2, 3) char *arena_printf(Arena *arena, const char *format, ...);

/* Forgets the contents, keeping a modest amount of memory for reuse. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

/* What an allocation of this size takes of an arena. */
size_t arena_padded(size_t size);

/* Makes room for allocations that take so much in all, and for no more: it spares the slack of growing. */
void arena_reserve(Arena *arena, size_t size);
