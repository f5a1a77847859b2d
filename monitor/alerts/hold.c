#include "monitor/alerts/hold.h"

#include <assert.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/map.h"

typedef struct {
    Diagnostic problem;
    AlertState seen; /* at the last update */
    Millis seen_since;
    AlertState held; /* the last that was seen for the whole hold */
    AlertState told;
} Entry;

struct AlertHold {
    Arena arena; /* made anew at each update */
    Entry *entries;
    size_t count;
};

AlertHold *alert_hold_new(void)
{
    return xcalloc(1, sizeof(AlertHold));
}

void alert_hold_free(AlertHold *hold)
{
    arena_free(&hold->arena);
    free(hold);
}

static Str key_of(const Diagnostic *problem, Arena *arena)
{
    return str_of(arena_printf(arena, "%s %s", problem->code, str_of(problem->object).data));
}

static Diagnostic copy_of(const Diagnostic *problem, Arena *arena)
{
    return (Diagnostic){arena_strdup(arena, problem->code), arena_strdup(arena, problem->object),
                        arena_strdup(arena, problem->message), arena_strdup(arena, problem->hint)};
}

/* Keeps the entry, unless nothing is left to tell of it. `problem` is NULL if it is not there now. */
static void carry(AlertHold *next, Entry entry, const Diagnostic *problem, Millis now, Millis length)
{
    AlertState seen = problem ? ALERT_FIRING : ALERT_RESOLVED;

    if (seen != entry.seen)
        entry.seen_since = now;
    entry.seen = seen;
    if (now - entry.seen_since >= length)
        entry.held = seen;
    if (seen == ALERT_RESOLVED && entry.held == ALERT_RESOLVED && entry.told == ALERT_RESOLVED)
        return;
    entry.problem = copy_of(problem ? problem : &entry.problem, &next->arena);
    next->entries[next->count++] = entry;
}

void alert_hold_update(AlertHold *hold, const Diagnostic *problems, size_t count, Millis now, Millis length)
{
    AlertHold next = {0};
    Map present = {0}, carried = {0};

    next.entries = arena_calloc(&next.arena, hold->count + count, sizeof *next.entries);
    for (size_t i = count; i-- > 0;)
        map_put(&present, key_of(&problems[i], &hold->arena), (void *)&problems[i]);
    for (size_t i = 0; i < hold->count; i++) {
        Str key = key_of(&hold->entries[i].problem, &hold->arena);

        carry(&next, hold->entries[i], map_get(&present, key), now, length);
        map_put(&carried, key, &hold->entries[i]);
    }
    for (size_t i = 0; i < count; i++) {
        Str key = key_of(&problems[i], &hold->arena);

        if (!map_get(&carried, key) && map_get(&present, key) == &problems[i])
            carry(&next, (Entry){0}, &problems[i], now, length);
    }
    map_free(&present);
    map_free(&carried);
    arena_free(&hold->arena);
    *hold = next;
}

static Entry *first_due(const AlertHold *hold)
{
    for (size_t i = 0; i < hold->count; i++)
        if (hold->entries[i].held != hold->entries[i].told)
            return &hold->entries[i];
    return NULL;
}

bool alert_hold_next(const AlertHold *hold, Alert *alert)
{
    const Entry *entry = first_due(hold);

    if (entry)
        *alert = (Alert){entry->held, entry->problem};
    return entry != NULL;
}

void alert_hold_mark_told(AlertHold *hold)
{
    Entry *entry = first_due(hold);

    assert(entry);
    entry->told = entry->held;
}

void alert_hold_keep_only(AlertHold *hold, const char *code)
{
    size_t kept = 0;

    for (size_t i = 0; i < hold->count; i++)
        if (text_equal(hold->entries[i].problem.code, code))
            hold->entries[kept++] = hold->entries[i];
    hold->count = kept;
}

bool alert_hold_has_told(const AlertHold *hold, const char *code)
{
    for (size_t i = 0; i < hold->count; i++)
        if (hold->entries[i].told == ALERT_FIRING && text_equal(hold->entries[i].problem.code, code))
            return true;
    return false;
}

void alert_hold_assume_told(AlertHold *hold, const Diagnostic *problem)
{
    Entry *entries = arena_calloc(&hold->arena, hold->count + 1, sizeof *entries);

    for (size_t i = 0; i < hold->count; i++) {
        if (text_equal(hold->entries[i].problem.code, problem->code))
            return;
        entries[i] = hold->entries[i];
    }
    entries[hold->count++] =
        (Entry){copy_of(problem, &hold->arena), .seen = ALERT_FIRING, .held = ALERT_FIRING, .told = ALERT_FIRING};
    hold->entries = entries;
}
