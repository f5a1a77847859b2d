/* Heap allocation that never returns NULL. */
#include "base/alloc.h"

#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 8 };

_Noreturn void out_of(const char *resource)
{
    fprintf(stderr, "sfmirror: out of %s\n", resource);
    abort();
}

static void *checked(void *block)
{
    if (!block)
        out_of("memory");
    return block;
}

size_t size_add(size_t a, size_t b)
{
    if (a > SIZE_MAX - b)
        out_of("memory");
    return a + b;
}

size_t size_multiply(size_t count, size_t size)
{
    size_t product = 0;
    if (__builtin_mul_overflow(count, size, &product))
        out_of("memory");
    return product;
}

void *xmalloc(size_t size)
{
    return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *block, size_t size)
{
    return checked(realloc(block, size ? size : 1));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

void xreplace(char **slot, const char *text)
{
    char *copy = text ? xstrdup(text) : NULL;
    free(*slot);
    *slot = copy;
}

void *xgrow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (items && needed <= *capacity)
        return items;
    size_t grown = *capacity ? *capacity : FIRST_CAPACITY;
    while (grown < needed)
        grown = size_multiply(grown, 2);
    *capacity = grown;
    return xrealloc(items, size_multiply(grown, item_size));
}

void release_freed_memory(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}
