/* Sorts each event's rows, and takes them through pending writes a slice at a time. */
#include "engine/rows/key_order.h"

#include <assert.h>
#include <stdlib.h>

#include "engine/rows/event_rules.h"
#include "engine/rows/flush.h"
#include "engine/rows/presumed.h"

/* One event at one of its rows. */
typedef struct {
    uint32_t object, entry; /* places in `objects` and `entries` */
    char id[ID_SIZE];
    bool is_presumed; /* it has been applied without a look-up */
} Visit;

/* Under way at once: one is gathered, one looked up, and one written. */
enum { SLICES = 3 };

/* A wrong presumption wastes its writes, and seldom comes alone. So the next few batches look all their rows up. */
enum { BATCHES_AFTER_WRONG_PRESUMPTION = 16 };

struct KeyOrder {
    OrderedEntry *entries;
    size_t count, capacity;
    size_t bytes;

    Visit *visits;
    size_t visit_count, visit_capacity;
    Object **objects; /* in order of first appearance */
    size_t object_count, object_capacity;
    Arena arenas[SLICES];
    unsigned batches_to_look_up;
};

/* A visit, unpacked. */
typedef struct RowEvent {
    Entry entry;
    PendingRow *row;
    bool *is_new;
    struct RowEvent *next;
} RowEvent;

/* Consecutive visits to one object. It is empty if it has no row_events. */
typedef struct {
    Arena *arena;
    EventRows events;
    RowEvent *row_events;
    bool shares_row; /* its first row is the last of the slice before */
} Slice;

KeyOrder *key_order_new(void)
{
    return xcalloc(1, sizeof(KeyOrder));
}

size_t key_order_bytes(const KeyOrder *order)
{
    return order->bytes;
}

const OrderedEntry *key_order_entries(const KeyOrder *order, size_t *count)
{
    *count = order->count;
    return order->entries;
}

static uint32_t place_of(KeyOrder *order, Object *object)
{
    for (uint32_t i = 0; i < order->object_count; i++)
        if (order->objects[i] == object)
            return i;
    order->objects = xgrow(order->objects, &order->object_capacity, order->object_count + 1, sizeof(Object *));
    order->objects[order->object_count] = object;
    return (uint32_t)order->object_count++;
}

Entry key_order_add(KeyOrder *order, Str packed)
{
    Entry entry = entry_unpack_header(packed);
    size_t rows = entry_has_table(&entry) && !entry.rejection ? entry.id_count : 0;

    order->visits = xgrow(order->visits, &order->visit_capacity, order->visit_count + rows + 1, sizeof(Visit));
    for (size_t i = 0; i < rows; i++) {
        Visit *visit = &order->visits[order->visit_count++];

        *visit = (Visit){.object = place_of(order, entry.object), .entry = (uint32_t)order->count};
        memcpy(visit->id, entry.ids[i], ID_SIZE);
    }
    order->entries = xgrow(order->entries, &order->capacity, order->count + 1, sizeof(OrderedEntry));
    order->entries[order->count++] = (OrderedEntry){.packed = packed};
    order->bytes += packed.len + sizeof(OrderedEntry) + 2 * rows * sizeof(Visit); /* sorting copies them */
    return entry;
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

/* Offers those of one object's visits that have their row to themselves. */
static bool presume_object(KeyOrder *order, Mirror *mirror, Visit *first, const Visit *end, Err *err)
{
    Presumed presumed = presumed_start(mirror, order->objects[first->object], &order->arenas[0]);
    bool ok = true;
    bool held = false;

    for (Visit *visit = first; ok && visit < end; visit++)
        if (!(visit > first && is_at_same_row(visit, visit - 1)) &&
            !(visit + 1 < end && is_at_same_row(visit, visit + 1)))
            ok = presumed_offer(&presumed, order->entries[visit->entry].packed, (Str){visit->id, ID_LENGTH},
                                &visit->is_presumed, err);
    ok = ok && presumed_finish(&presumed, &held, err);
    presumed_free(&presumed);
    for (Visit *visit = first; visit < end; visit++) {
        visit->is_presumed &= held;
        order->entries[visit->entry].is_new |= visit->is_presumed;
    }
    if (!held)
        order->batches_to_look_up = BATCHES_AFTER_WRONG_PRESUMPTION;
    return ok;
}

/* Leaves the visits that need their rows looked up. */
static bool apply_presumed(KeyOrder *order, Mirror *mirror, Err *err)
{
    Visit *visits = order->visits;
    size_t left = 0;

    for (size_t from = 0, until = 0; from < order->visit_count; from = until) {
        bool suits = false;

        while (until < order->visit_count && visits[until].object == visits[from].object)
            until++;
        if (!presumed_suits(mirror, order->objects[visits[from].object], &suits, err) ||
            (suits && !presume_object(order, mirror, visits + from, visits + until, err)))
            return false;
    }
    for (size_t i = 0; i < order->visit_count; i++)
        if (!visits[i].is_presumed)
            visits[left++] = visits[i];
    order->visit_count = left;
    return true;
}

/* Where the cache is small, a slice is too, so that the pages which it looks up are still there when it writes them. */
static size_t slice_bytes(const Mirror *mirror)
{
    return mirror->sink->writes_whole_pages ? PENDING_BYTES / 16 : PENDING_BYTES;
}

/* A row's events stay together, so that it is written once, unless they alone would fill PENDING_BYTES. */
static bool slice_ends_before(const Mirror *mirror, const Visit *visit, size_t bytes)
{
    return visit->object != visit[-1].object ||
           bytes >= (is_at_same_row(visit, visit - 1) ? (size_t)2 * PENDING_BYTES : slice_bytes(mirror));
}

/* Fills an empty slice with the visits from `next` onwards. Returns the first that is left. */
static size_t gather(KeyOrder *order, const Mirror *mirror, size_t next, Slice *slice)
{
    const Visit *visit = &order->visits[next];
    const Visit *end = order->visits + order->visit_count;
    size_t bytes = 0;
    RowEvent **link = &slice->row_events;

    assert(!slice->row_events && next < order->visit_count);
    slice->events = event_rows_start(mirror, order->objects[visit->object], slice->arena);
    slice->shares_row = next > 0 && is_at_same_row(visit, visit - 1);
    do {
        OrderedEntry *source = &order->entries[visit->entry];
        RowEvent *event = arena_alloc(slice->arena, sizeof *event);

        *event = (RowEvent){.entry = entry_unpack(source->packed, slice->arena),
                            .row = pending_row(&slice->events.pending, (Str){visit->id, ID_LENGTH}),
                            .is_new = &source->is_new};
        bytes += source->packed.len + event_rules_prepare(&slice->events, event->row, &event->entry);
        *link = event;
        link = &event->next;
    } while (++visit < end && !slice_ends_before(mirror, visit, bytes));
    return (size_t)(visit - order->visits);
}

/* Past this, held writes are settled before the rows that might free them have had their turn. So it grows with the
 * batch, lest a larger commit reject what a smaller one would store. */
static size_t most_held_bytes(const KeyOrder *order)
{
    enum { AT_LEAST = 8 * PENDING_BYTES, FOR_EACH_BYTE = 3 };

    return order->bytes * FOR_EACH_BYTE > AT_LEAST ? order->bytes * FOR_EACH_BYTE : AT_LEAST;
}

static bool apply_slice(const KeyOrder *order, Slice *slice, Mirror *mirror, Flush *flush, Err *err)
{
    /* A row's earlier write must be made before the row is looked up again. */
    if ((slice->shares_row || flush_held_bytes(flush) > most_held_bytes(order)) && !flush_held(flush, err))
        return false;
    if (!pending_fetch(&slice->events.pending, mirror, err))
        return false;
    for (const RowEvent *event = slice->row_events; event; event = event->next)
        *event->is_new |= event_rules_apply(&slice->events, event->row, &event->entry);
    return flush_part(flush, &slice->events.pending, err);
}

static void empty_slice(Slice *slice)
{
    pending_free(&slice->events.pending);
    arena_reset(slice->arena);
    *slice = (Slice){.arena = slice->arena};
}

/* The target looks one slice up while the one after it is gathered and the one before it is folded. */
static bool apply_looked_up(KeyOrder *order, Mirror *mirror, Err *err)
{
    Slice due = {.arena = &order->arenas[0]};
    Slice prefetched = {.arena = &order->arenas[1]};
    Slice gathered = {.arena = &order->arenas[2]};
    Flush *flush = flush_new(mirror, ORIGIN_EVENT);
    size_t next = 0;
    bool ok = true;

    while (ok && (next < order->visit_count || prefetched.row_events || due.row_events)) {
        /* A shared row is about to be written by the slice before, so a prefetch would find it out of date. */
        ok = !prefetched.row_events || prefetched.shares_row ||
             pending_prefetch(&prefetched.events.pending, mirror, err);
        if (next < order->visit_count)
            next = gather(order, mirror, next, &gathered);
        ok = ok && (!due.row_events || apply_slice(order, &due, mirror, flush, err));
        empty_slice(&due);

        Slice spare = due;
        due = prefetched;
        prefetched = gathered;
        gathered = spare;
    }
    empty_slice(&due);
    empty_slice(&prefetched);
    ok = ok && flush_held(flush, err);
    flush_free(flush);
    return ok;
}

bool key_order_apply(KeyOrder *order, Mirror *mirror, Err *err)
{
    if (order->visit_count > 1)
        qsort(order->visits, order->visit_count, sizeof(Visit), compare_visits);
    if (order->batches_to_look_up > 0)
        order->batches_to_look_up--;
    else if (!apply_presumed(order, mirror, err))
        return false;
    return apply_looked_up(order, mirror, err);
}

void key_order_clear(KeyOrder *order)
{
    order->count = order->bytes = order->visit_count = order->object_count = 0;
}

void key_order_free(KeyOrder *order)
{
    if (!order)
        return;
    free(order->entries);
    free(order->visits);
    free(order->objects);
    for (size_t i = 0; i < SLICES; i++)
        arena_free(&order->arenas[i]);
    free(order);
}
