/* Sorts each event's rows, and takes them through pending writes a stretch at a time. */
#include "engine/rows/key_order.h"

#include <stdlib.h>

#include "engine/rows/event_rules.h"

/* One event at one of its rows. */
struct Visit {
    uint32_t object, entry; /* places in the walk */
    char id[ID_SIZE];
};

typedef struct Step {
    Entry entry;
    PendingRow *row;
    bool *is_new;
    struct Step *next;
} Step;

/* Consecutive visits to one object. It is empty if it has no steps. */
typedef struct {
    Arena *arena;
    EventRows events;
    Step *steps;
    bool shares_row; /* its first row is the last of the stretch before */
} Stretch;

static uint32_t place_of(KeyOrder *walk, Object *object)
{
    for (uint32_t i = 0; i < walk->object_count; i++)
        if (walk->objects[i] == object)
            return i;
    walk->objects = xgrow(walk->objects, &walk->object_capacity, walk->object_count + 1, sizeof(Object *));
    walk->objects[walk->object_count] = object;
    return (uint32_t)walk->object_count++;
}

void key_order_add(KeyOrder *walk, Str packed)
{
    Entry entry = entry_unpack_header(packed);
    size_t rows = entry_has_table(&entry) && !entry.rejection ? entry.id_count : 0;

    walk->visits = xgrow(walk->visits, &walk->visit_capacity, walk->visit_count + rows + 1, sizeof(Visit));
    for (size_t i = 0; i < rows; i++) {
        Visit *visit = &walk->visits[walk->visit_count++];

        visit->object = place_of(walk, entry.object);
        visit->entry = (uint32_t)walk->count;
        memcpy(visit->id, entry.ids[i], ID_SIZE);
    }
    walk->entries = xgrow(walk->entries, &walk->capacity, walk->count + 1, sizeof(WalkEntry));
    walk->entries[walk->count++] = (WalkEntry){.packed = packed};
    walk->bytes += packed.len + sizeof(WalkEntry) + 2 * rows * sizeof(Visit); /* sorting copies them */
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

/* A row's events stay together, so that it is written once, unless they alone would fill PENDING_BYTES. */
static bool stretch_ends_before(const Visit *visit, size_t bytes)
{
    return visit->object != visit[-1].object ||
           bytes >= (is_at_same_row(visit, visit - 1) ? 2 * PENDING_BYTES : PENDING_BYTES);
}

/* Fills an empty stretch with the visits from `next` onwards. Returns the first that is left. */
static size_t gather(KeyOrder *walk, const Mirror *mirror, size_t next, Stretch *stretch)
{
    const Visit *visit = &walk->visits[next];
    const Visit *end = walk->visits + walk->visit_count;
    size_t bytes = 0;
    Step **link = &stretch->steps;

    stretch->events = event_rows_start(mirror, walk->objects[visit->object], stretch->arena);
    stretch->shares_row = next > 0 && is_at_same_row(visit, visit - 1);
    do {
        WalkEntry *source = &walk->entries[visit->entry];
        Step *step = arena_alloc(stretch->arena, sizeof *step);

        *step = (Step){.entry = entry_unpack(source->packed, stretch->arena),
                       .row = pending_row(&stretch->events.pending, (Str){visit->id, ID_LENGTH}),
                       .is_new = &source->is_new};
        bytes += source->packed.len + event_rules_prepare(&stretch->events, step->row, &step->entry);
        *link = step;
        link = &step->next;
    } while (++visit < end && !stretch_ends_before(visit, bytes));
    return (size_t)(visit - walk->visits);
}

static bool land(Stretch *stretch, Mirror *mirror, HeldWrites *held, Err *err)
{
    enum { MOST_HELD_BYTES = 8 * PENDING_BYTES };

    if ((stretch->shares_row || held->arena.used > MOST_HELD_BYTES) && !pending_finish(held, mirror, err))
        return false;
    if (!pending_fetch(&stretch->events.pending, mirror, err))
        return false;
    for (const Step *step = stretch->steps; step; step = step->next)
        *step->is_new |= event_rules_apply(&stretch->events, step->row, &step->entry);
    return pending_write_part(&stretch->events.pending, mirror, held, err);
}

static void empty(Stretch *stretch)
{
    pending_free(&stretch->events.pending);
    arena_reset(stretch->arena);
    *stretch = (Stretch){.arena = stretch->arena};
}

/* The target looks one stretch up while the one after it is gathered and the one before it is folded. */
bool key_order_apply(KeyOrder *walk, Mirror *mirror, Err *err)
{
    Stretch due = {.arena = &walk->arenas[0]};
    Stretch asked = {.arena = &walk->arenas[1]};
    Stretch gathered = {.arena = &walk->arenas[2]};
    HeldWrites held = {0};
    size_t next = 0;
    bool ok = true;

    if (walk->visit_count > 1)
        qsort(walk->visits, walk->visit_count, sizeof(Visit), compare_visits);
    while (ok && (next < walk->visit_count || asked.steps || due.steps)) {
        ok = !asked.steps || asked.shares_row || pending_prefetch(&asked.events.pending, mirror, err);
        if (next < walk->visit_count)
            next = gather(walk, mirror, next, &gathered);
        ok = ok && (!due.steps || land(&due, mirror, &held, err));
        empty(&due);

        Stretch spare = due;
        due = asked;
        asked = gathered;
        gathered = spare;
    }
    empty(&due);
    empty(&asked);
    ok = ok && pending_finish(&held, mirror, err);
    held_free(&held);
    return ok;
}

void key_order_clear(KeyOrder *walk)
{
    walk->count = walk->bytes = walk->visit_count = walk->object_count = 0;
}

void key_order_free(KeyOrder *walk)
{
    free(walk->entries);
    free(walk->visits);
    free(walk->objects);
    for (size_t i = 0; i < WALK_STRETCHES; i++)
        arena_free(&walk->arenas[i]);
}
