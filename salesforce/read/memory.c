/* Keeps what reads have learnt in the Org. */
#include "salesforce/read/memory.h"

#include <assert.h>
#include <stdlib.h>

#include "base/map.h"

enum { SUCCESSES_BEFORE_DOUBLING = 16 };

#define SPENT_ALLOWANCE_RESTS HOURS(1)

typedef struct {
    Arena arena;
    Map objects; /* to ObjectMemory */
    Map splits;  /* a set of Object.Field */
    bool bulk_is_spent;
    Millis bulk_rests_until; /* monotonic */
} Memory;

size_t batch_size(const BatchSize *size, size_t most)
{
    size_t limit = size->limit;
    return limit > 0 && limit < most ? limit : most;
}

void batch_size_halve(BatchSize *size, size_t failed_at)
{
    assert(failed_at > 0);
    size->limit = (failed_at + 1) / 2;
    size->successes = 0;
}

void batch_size_worked(BatchSize *size, size_t most)
{
    size_t limit = size->limit;
    if (limit == 0 || ++size->successes < SUCCESSES_BEFORE_DOUBLING)
        return;
    size->limit = 2 * limit < most ? 2 * limit : 0;
    size->successes = 0;
}

static void memory_free(void *value)
{
    Memory *memory = value;
    map_free(&memory->objects);
    map_free(&memory->splits);
    arena_free(&memory->arena);
    free(memory);
}

static Memory *lock(Org *org)
{
    void **memory = org_lock_cache(org, ORG_CACHE_READS, memory_free);
    if (!*memory)
        *memory = xcalloc(1, sizeof(Memory));
    return *memory;
}

static void unlock(Org *org)
{
    org_unlock_cache(org, ORG_CACHE_READS);
}

ObjectMemory *read_memory_of(Org *org, const char *object)
{
    Memory *memory = lock(org);
    ObjectMemory *found = map_get(&memory->objects, str_of(object));
    if (!found) {
        found = arena_calloc(&memory->arena, 1, sizeof *found);
        map_put(&memory->objects, str_of(arena_strdup(&memory->arena, object)), found);
    }
    unlock(org);
    return found;
}

bool read_memory_is_split_at(Org *org, const char *object, const char *field)
{
    Memory *memory = lock(org);
    Buf key = {0};
    if (memory->splits.count > 0)
        buf_printf(&key, "%s.%s", object, field);
    bool is_split = key.len > 0 && map_get(&memory->splits, buf_str(&key));
    unlock(org);
    buf_free(&key);
    return is_split;
}

void read_memory_split_at(Org *org, const char *object, const char *field)
{
    Memory *memory = lock(org);
    map_put(&memory->splits, str_of(arena_printf(&memory->arena, "%s.%s", object, field)), memory);
    unlock(org);
}

bool read_memory_has_bulk_allowance(Org *org)
{
    const Memory *memory = lock(org);
    bool has_some = !memory->bulk_is_spent || clock_monotonic() >= memory->bulk_rests_until;
    unlock(org);
    return has_some;
}

bool read_memory_bulk_spent(Org *org)
{
    Memory *memory = lock(org);
    bool is_news = !memory->bulk_is_spent;
    memory->bulk_is_spent = true;
    memory->bulk_rests_until = clock_monotonic() + SPENT_ALLOWANCE_RESTS;
    unlock(org);
    return is_news;
}

void read_memory_bulk_accepted(Org *org)
{
    lock(org)->bulk_is_spent = false;
    unlock(org);
}
