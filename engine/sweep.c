/* Sorts each event's rows, and takes them through folds a stretch at a time. */
#include "engine/sweep.h"

#include <stdlib.h>

#include "engine/effect.h"

/* One event at one of its rows. */
struct Visit {
    uint32_t object, entry; /* places in the sweep */
    char id[ID_SIZE];
};

typedef struct Step {
    Entry entry;
    FoldRow *row;
    bool *is_new;
    struct Step *next;
} Step;

static uint32_t place_of(Sweep *sweep, Object *object)
{
    for (uint32_t i = 0; i < sweep->object_count; i++)
        if (sweep->objects[i] == object)
            return i;
    sweep->objects = xgrow(sweep->objects, &sweep->object_capacity, sweep->object_count + 1, sizeof(Object *));
    sweep->objects[sweep->object_count] = object;
    return (uint32_t)sweep->object_count++;
}

void sweep_add(Sweep *sweep, Str packed)
{
    Entry entry = entry_unpack_header(packed);
    size_t rows = entry_has_table(&entry) && !entry.rejection ? entry.id_count : 0;

    sweep->visits = xgrow(sweep->visits, &sweep->visit_capacity, sweep->visit_count + rows + 1, sizeof(Visit));
    for (size_t i = 0; i < rows; i++) {
        Visit *visit = &sweep->visits[sweep->visit_count++];

        visit->object = place_of(sweep, entry.object);
        visit->entry = (uint32_t)sweep->count;
        memcpy(visit->id, entry.ids[i], ID_SIZE);
    }
    sweep->entries = xgrow(sweep->entries, &sweep->capacity, sweep->count + 1, sizeof(SweepEntry));
    sweep->entries[sweep->count++] = (SweepEntry){.packed = packed};
    sweep->bytes += packed.len + sizeof(SweepEntry) + 2 * rows * sizeof(Visit); /* sorting copies them */
}

static int compare_visits(const void *left, const void *right)
{
    const Visit *a = left;
    const Visit *b = right;

    if (a->object != b->object)
        return a->object < b->object ? -1 : 1;

    int by_id = memcmp(a->id, b->id, ID_LENGTH);
    return by_id != 0 ? by_id : (a->entry > b->entry) - (a->entry < b->entry);
}

/* A row's events stay together, so that it is written once, unless they alone would fill a fold. */
static bool stretch_ends_before(const Visit *visit, size_t bytes, size_t limit)
{
    const Visit *last = visit - 1;

    if (visit->object != last->object || bytes >= 2 * limit)
        return true;
    return bytes >= limit && memcmp(visit->id, last->id, ID_LENGTH) != 0;
}

/* Takes visits from *next onwards into the fold. */
static Step *gather(Sweep *sweep, EventFold *events, size_t *next)
{
    size_t limit = fold_chunk_bytes(events->mirror);
    size_t bytes = 0;
    Step *first = NULL;
    Step **end = &first;

    do {
        const Visit *visit = &sweep->visits[(*next)++];
        SweepEntry *source = &sweep->entries[visit->entry];
        Step *step = arena_alloc(&sweep->arena, sizeof *step);

        *step = (Step){.entry = entry_unpack(source->packed, &sweep->arena),
                       .row = fold_row(&events->fold, (Str){visit->id, ID_LENGTH}),
                       .is_new = &source->is_new};
        bytes += source->packed.len + effect_prepare(events, step->row, &step->entry);
        *end = step;
        end = &step->next;
    } while (*next < sweep->visit_count && !stretch_ends_before(&sweep->visits[*next], bytes, limit));
    return first;
}

static bool apply_stretch(Sweep *sweep, Mirror *mirror, size_t *next, Err *err)
{
    EventFold events = event_fold_start(mirror, sweep->objects[sweep->visits[*next].object], &sweep->arena);
    const Step *steps = gather(sweep, &events, next);
    bool ok = fold_fetch(&events.fold, mirror, err);

    for (const Step *step = steps; ok && step; step = step->next)
        *step->is_new |= effect_apply(&events, step->row, &step->entry);
    ok = ok && fold_write(&events.fold, mirror, err);
    fold_free(&events.fold);
    arena_reset(&sweep->arena);
    return ok;
}

bool sweep_apply(Sweep *sweep, Mirror *mirror, Err *err)
{
    if (sweep->visit_count > 1)
        qsort(sweep->visits, sweep->visit_count, sizeof(Visit), compare_visits);
    for (size_t next = 0; next < sweep->visit_count;)
        if (!apply_stretch(sweep, mirror, &next, err))
            return false;
    return true;
}

void sweep_clear(Sweep *sweep)
{
    sweep->count = sweep->bytes = sweep->visit_count = sweep->object_count = 0;
}

void sweep_free(Sweep *sweep)
{
    free(sweep->entries);
    free(sweep->visits);
    free(sweep->objects);
    arena_free(&sweep->arena);
}
