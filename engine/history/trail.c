#include "engine/history/trail.h"

static bool ends_with(const Trail *trail, const char *transaction_key)
{
    return trail->count > 0 && text_equal(trail->steps[trail->count - 1].version.transaction_key, transaction_key);
}

static void *duplicate(const void *items, size_t size, size_t room, Arena *arena)
{
    void *copy = arena_alloc(arena, room);

    return size > 0 ? memcpy(copy, items, size) : copy;
}

Trail *trail_new(RowImage start, bool start_is_whole, Arena *arena)
{
    Trail *trail = arena_alloc(arena, sizeof *trail);

    *trail = (Trail){.start = start, .start_is_whole = start_is_whole};
    return trail;
}

void trail_add(Trail *trail, TrailStep step, size_t column_count, Arena *arena)
{
    if (ends_with(trail, step.version.transaction_key))
        step.first_type = trail->steps[--trail->count].first_type;
    if (trail->count == trail->capacity) {
        trail->capacity = 2 * trail->capacity + 1;
        trail->steps = duplicate(trail->steps, trail->count * sizeof step, trail->capacity * sizeof step, arena);
    }
    if (step.written)
        step.written = duplicate(step.written, column_count * sizeof(Value), column_count * sizeof(Value), arena);
    trail->steps[trail->count++] = step;
}

void trail_drop_transaction(Trail *trail, const char *transaction_key)
{
    if (ends_with(trail, transaction_key))
        trail->count--;
    if (!trail->dropped_key)
        trail->dropped_key = transaction_key;
}

void trail_distrust(Trail *trail, TrailTrust trust)
{
    if (trust > trail->trust)
        trail->trust = trust;
}

static Value *copy_values(const Value *values, size_t count, Arena *arena)
{
    if (!values)
        return NULL;

    Value *copy = duplicate(values, count * sizeof *values, count * sizeof *values, arena);
    for (size_t i = 0; i < count; i++)
        if (values[i].kind == VALUE_SET)
            copy[i].data = arena_text(arena, value_str(values[i]));
    return copy;
}

static void own_texts(RowVersion *version, Arena *arena)
{
    version->transaction_key = arena_strdup(arena, version->transaction_key);
    version->commit_user = arena_strdup(arena, version->commit_user);
}

Trail *trail_copy(const Trail *trail, size_t column_count, Arena *arena)
{
    if (!trail)
        return NULL;

    Trail *copy = duplicate(trail, sizeof *trail, sizeof *trail, arena);
    copy->start.values = copy_values(trail->start.values, column_count, arena);
    own_texts(&copy->start.version, arena);
    copy->dropped_key = arena_strdup(arena, trail->dropped_key);
    copy->capacity = trail->count;
    copy->steps = duplicate(trail->steps, trail->count * sizeof(TrailStep), trail->count * sizeof(TrailStep), arena);
    for (size_t i = 0; i < trail->count; i++) {
        copy->steps[i].written = copy_values(trail->steps[i].written, column_count, arena);
        own_texts(&copy->steps[i].version, arena);
    }
    return copy;
}
