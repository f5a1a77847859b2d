/* A bump allocator over a list of blocks. Under AddressSanitizer, what is not handed out is poisoned. */
#include "base/arena.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/buf.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

enum { ALIGNMENT = 8, SMALLEST_BLOCK = 1024, LARGEST_BLOCK = 1024 * 1024 };

struct ArenaBlock {
    ArenaBlock *older;
    size_t size;
    size_t resets; /* of the arena, so far */
    char bytes[];
};

static void start_block(Arena *arena, ArenaBlock *block)
{
    arena->blocks = block;
    arena->next = block->bytes;
    arena->end = block->bytes + block->size;
    ASAN_POISON_MEMORY_REGION(block->bytes, block->size);
}

static void add_block_of(Arena *arena, size_t size)
{
    size_t resets = arena->blocks ? arena->blocks->resets : 0;
    ArenaBlock *block = xmalloc(size_add(sizeof *block, size));
    block->older = arena->blocks;
    block->size = size;
    block->resets = resets;
    start_block(arena, block);
}

/* Blocks grow with the arena, so that a small arena stays small and a large one has few of them. One that is reset
 * doubles, until a single block holds a whole round. Any other may be one of thousands, and so keeps little spare. */
static void add_block(Arena *arena, size_t needed)
{
    size_t resets = arena->blocks ? arena->blocks->resets : 0;
    size_t wanted = resets > 0 ? arena->used + needed : arena->used / 8;
    size_t size = SMALLEST_BLOCK;
    while (size < LARGEST_BLOCK && size < wanted)
        size *= 2;
    add_block_of(arena, size < needed ? needed : size);
}

static bool has_room(const Arena *arena, size_t size)
{
    return arena->next && (size_t)(arena->end - arena->next) >= size;
}

size_t arena_padded(size_t size)
{
    if (size > SIZE_MAX - ALIGNMENT)
        out_of("memory");
    return (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

void arena_reserve(Arena *arena, size_t size)
{
    if (!has_room(arena, size))
        add_block_of(arena, size);
}

void *arena_alloc(Arena *arena, size_t size)
{
    size_t padded = arena_padded(size);
    if (!has_room(arena, padded))
        add_block(arena, padded);
    char *start = arena->next;
    arena->next += padded;
    arena->used += padded;
    ASAN_UNPOISON_MEMORY_REGION(start, size);
    return start;
}

void *arena_calloc(Arena *arena, size_t count, size_t size)
{
    size_t total = size_multiply(count, size);
    return memset(arena_alloc(arena, total), 0, total);
}

char *arena_text(Arena *arena, Str text)
{
    char *copy = arena_alloc(arena, text.len + 1);
    if (text.len > 0)
        memcpy(copy, text.data, text.len);
    copy[text.len] = '\0';
    return copy;
}

char *arena_strdup(Arena *arena, const char *text)
{
    return text ? arena_text(arena, str_of(text)) : NULL;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    Buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    char *copy = arena_text(arena, buf_str(&text));
    buf_free(&text);
    return copy;
}

static void free_blocks(ArenaBlock *block)
{
    while (block) {
        ArenaBlock *older = block->older;
        free(block);
        block = older;
    }
}

void arena_reset(Arena *arena)
{
    ArenaBlock *newest = arena->blocks;
    if (!newest || newest->size > LARGEST_BLOCK) {
        arena_free(arena);
        return;
    }
    free_blocks(newest->older);
    newest->older = NULL;
    newest->resets++;
    start_block(arena, newest);
    arena->used = 0;
}

void arena_free(Arena *arena)
{
    free_blocks(arena->blocks);
    *arena = (Arena){0};
}
