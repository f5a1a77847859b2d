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

/* Consecutive visits to one object. It is empty if it has no steps. */
typedef struct {
    Arena *arena;
    EventFold events;
    Step *steps;
    bool shares_row; /* its first row is the last of the stretch before */
} Stretch;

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

static bool is_at_same_row(const Visit *a, const Visit *b)
{
    return a->object == b->object && memcmp(a->id, b->id, ID_LENGTH) == 0;
}

/* A row's events stay together, so that it is written once, unless they alone would fill a fold. */
static bool stretch_ends_before(const Visit *visit, size_t bytes)
{
    return visit->object != visit[-1].object ||
           bytes >= (is_at_same_row(visit, visit - 1) ? 2 * FOLD_BYTES : FOLD_BYTES);
}

/* Fills an empty stretch with the visits from `next` onwards. Returns the first that is left. */
static size_t gather(Sweep *sweep, const Mirror *mirror, size_t next, Stretch *stretch)
{
    const Visit *visit = &sweep->visits[next];
    const Visit *end = sweep->visits + sweep->visit_count;
    size_t bytes = 0;
    Step **link = &stretch->steps;

    stretch->events = event_fold_start(mirror, sweep->objects[visit->object], stretch->arena);
    stretch->shares_row = next > 0 && is_at_same_row(visit, visit - 1);
    do {
        SweepEntry *source = &sweep->entries[visit->entry];
        Step *step = arena_alloc(stretch->arena, sizeof *step);

        *step = (Step){.entry = entry_unpack(source->packed, stretch->arena),
                       .row = fold_row(&stretch->events.fold, (Str){visit->id, ID_LENGTH}),
                       .is_new = &source->is_new};
        bytes += source->packed.len + effect_prepare(&stretch->events, step->row, &step->entry);
        *link = step;
        link = &step->next;
    } while (++visit < end && !stretch_ends_before(visit, bytes));
    return (size_t)(visit - sweep->visits);
}

static bool land(Stretch *stretch, Mirror *mirror, Err *err)
{
    if (!fold_fetch(&stretch->events.fold, mirror, err))
        return false;
    for (const Step *step = stretch->steps; step; step = step->next)
        *step->is_new |= effect_apply(&stretch->events, step->row, &step->entry);
    return fold_write(&stretch->events.fold, mirror, err);
}

static void empty(Stretch *stretch)
{
    fold_free(&stretch->events.fold);
    arena_reset(stretch->arena);
    *stretch = (Stretch){.arena = stretch->arena};
}

/* The target looks one stretch up while the one after it is gathered and the one before it is folded. */
bool sweep_apply(Sweep *sweep, Mirror *mirror, Err *err)
{
    Stretch due = {.arena = &sweep->arenas[0]};
    Stretch asked = {.arena = &sweep->arenas[1]};
    Stretch gathered = {.arena = &sweep->arenas[2]};
    size_t next = 0;
    bool ok = true;

    if (sweep->visit_count > 1)
        qsort(sweep->visits, sweep->visit_count, sizeof(Visit), compare_visits);
    while (ok && (next < sweep->visit_count || asked.steps || due.steps)) {
        ok = !asked.steps || asked.shares_row || fold_prefetch(&asked.events.fold, mirror, err);
        if (next < sweep->visit_count)
            next = gather(sweep, mirror, next, &gathered);
        ok = ok && (!due.steps || land(&due, mirror, err));
        empty(&due);

        Stretch spare = due;
        due = asked;
        asked = gathered;
        gathered = spare;
    }
    empty(&due);
    empty(&asked);
    return ok;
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
    for (size_t i = 0; i < SWEEP_STRETCHES; i++)
        arena_free(&sweep->arenas[i]);
}
