/* Heap allocation that never returns NULL: running out of memory ends the process, which loses nothing because
 * every commit is whole. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
#define NEVER_NULL __attribute__((returns_nonnull))

NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *block, size_t size);
NEVER_NULL char *xstrdup(const char *text);

/* Frees *slot and puts a copy of text there. text may be NULL, or *slot itself. */
void xreplace(char **slot, const char *text);

/* Returns an array with room for `needed` items, doubling *capacity as required. New items are not cleared. */
NEVER_NULL void *xgrow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Hands freed memory back to the system. Otherwise only the thread that allocated it would use it again. */
void release_freed_memory(void);

/* Arithmetic on sizes, in which an overflow counts as running out of memory. */
size_t size_add(size_t a, size_t b);
size_t size_multiply(size_t count, size_t size);

/* Ends the process, saying what ran out. */
_Noreturn void out_of(const char *resource);
