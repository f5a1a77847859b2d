/* Finds an order, or a detour, in which the target takes rows that depend on each other. */
#include "engine/rows/held_writes.h"

#include <stdlib.h>

#include "engine/rows/read_back.h"
#include "sinks/sql.h"
#include "sinks/trial.h"

/* Each can cost a statement for every row, so there are few. A longer chain of rows is left to the trials. */
enum { MOST_PASSES = 4, MOST_TRIALS = 4 };

typedef enum { STAGE_CLEAR, STAGE_UPSERT, STAGE_DELETE } Stage;

/* The held writes that are still in the running. */
typedef struct {
    HeldWrites *held;
    Mirror *mirror;
    HeldWrite **writes; /* those of one object are together */
    size_t count;
    bool is_trial;
} Attempt;

HeldWrite *held_add(HeldWrites *held, Object *object, PendingRow *row, WriteKind kind)
{
    PendingRow *copy = pending_row_copy(row, object->record.table, &held->arena);

    held->items = xgrow(held->items, &held->capacity, held->count + 1, sizeof(HeldWrite));
    held->items[held->count] =
        (HeldWrite){.object = object, .write = {.kind = kind, .values = copy->write}, .row = copy, .original = row};
    return &held->items[held->count++];
}

/* The write with NULL in each tied column that it sets. NULL if it sets none. */
static const Value *cleared_values(const HeldWrite *held, const TableRules *rules, Arena *arena)
{
    const Table *table = held->object->record.table;
    Value *values = NULL;

    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++) {
        if (held->write.values[i].kind == VALUE_ABSENT || !strlist_has(rules->clearable, table->columns[i].name))
            continue;
        if (!values)
            values = memcpy(arena_alloc(arena, table->column_count * sizeof *values), held->write.values,
                            table->column_count * sizeof *values);
        values[i] = value_null();
    }
    return values;
}

/* A refusal in a trial may be the detour's own doing, so the row keeps the reason that it had before. */
static void take_outcome(Attempt *attempt, Stage stage, HeldWrite *held, const RowWrite *write)
{
    held->write.was_missing |= write->was_missing && held->write.kind == WRITE_UPDATE;
    if (stage != STAGE_CLEAR)
        held->made = !write->refusal;
    if (attempt->is_trial)
        return;
    held->stored_in_part |= held->write.kind == WRITE_INSERT && write->kind == WRITE_UPDATE;
    held->write.kind = write->kind;
    held->write.refusal = write->refusal ? arena_strdup(&attempt->held->arena, write->refusal) : NULL;
}

static bool run_stage_on(Attempt *attempt, Stage stage, HeldWrite **group, size_t size, Arena *arena, Err *err)
{
    Object *object = group[0]->object;
    const TableRules *rules = sink_rules(attempt->mirror->sink, object->record.table->name, err);
    RowWrite *writes = arena_calloc(arena, size, sizeof *writes);
    HeldWrite **sources = arena_calloc(arena, size, sizeof(HeldWrite *));
    size_t count = 0;

    for (size_t i = 0; rules && i < size; i++) {
        const RowWrite *write = &group[i]->write;
        const Value *values = stage == STAGE_CLEAR ? cleared_values(group[i], rules, arena) : write->values;

        if (values && (write->kind == WRITE_DELETE) == (stage == STAGE_DELETE)) {
            sources[count] = group[i];
            writes[count++] = (RowWrite){.kind = write->kind, .values = values};
        }
    }
    if (!rules || !cascades_foresee(&attempt->held->cascades, attempt->mirror, object, writes, count, err) ||
        !write_and_read_back(attempt->mirror, object, writes, count, arena, err))
        return false;
    for (size_t i = 0; i < count; i++)
        take_outcome(attempt, stage, sources[i], &writes[i]);
    return true;
}

static bool run_stage(Attempt *attempt, Stage stage, Err *err)
{
    Arena arena = {0};
    bool ok = true;

    for (size_t from = 0, until = 0; ok && from < attempt->count; from = until) {
        while (until < attempt->count && attempt->writes[until]->object == attempt->writes[from]->object)
            until++;
        ok = run_stage_on(attempt, stage, attempt->writes + from, until - from, &arena, err);
        arena_reset(&arena);
    }
    arena_free(&arena);
    return ok;
}

/* Keeps in the running those that were made, or those that were not. Returns how many left it. */
static size_t narrow(Attempt *attempt, bool made)
{
    size_t before = attempt->count;

    attempt->count = 0;
    for (size_t i = 0; i < before; i++)
        if (attempt->writes[i]->made == made)
            attempt->writes[attempt->count++] = attempt->writes[i];
    return before - attempt->count;
}

/* Deletes wait until the other writes get no further, so that rows have moved away from what is deleted. */
static bool try_in_turn(Attempt *attempt, Err *err)
{
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        if (!run_stage(attempt, STAGE_UPSERT, err))
            return false;
        /* The last two passes take the deletes whatever happens, so that they, and what they free, get their turn. */
        if (narrow(attempt, false) > 0 && pass < MOST_PASSES - 2)
            continue;
        if (!run_stage(attempt, STAGE_DELETE, err))
            return false;
        if (narrow(attempt, false) == 0 && pass < MOST_PASSES - 2)
            break;
    }
    return true;
}

/* A trial is kept only if all of its writes are made. The next one goes without those that were refused. */
static bool try_together(Attempt attempt, TrialKind kind, Err *err)
{
    Sink *sink = attempt.mirror->sink;
    size_t size = attempt.count * sizeof(HeldWrite *);
    bool kept = false;

    attempt.writes = memcpy(arena_alloc(&attempt.held->arena, size), attempt.writes, size);
    attempt.is_trial = true;
    /* A write that is left alone has been tried alone already. */
    for (int trial = 0; trial < MOST_TRIALS && attempt.count > 1; trial++) {
        if (!trial_begin(sink, kind, err) || (kind == TRIAL_IMMEDIATE && !run_stage(&attempt, STAGE_CLEAR, err)) ||
            !run_stage(&attempt, STAGE_UPSERT, err) || !run_stage(&attempt, STAGE_DELETE, err))
            return false;

        bool is_whole = narrow(&attempt, true) == 0;
        if (!(is_whole ? trial_keep(sink, kind, &kept, err) : trial_undo(sink, err)))
            return false;
        for (size_t i = 0; i < attempt.count; i++) {
            attempt.writes[i]->made = kept;
            if (kept)
                attempt.writes[i]->write.refusal = NULL;
        }
        if (is_whole)
            break;
    }
    return true;
}

static bool try_trials(Attempt *attempt, Err *err)
{
    bool can_defer = false;
    bool can_clear = false;

    for (size_t i = 0; i < attempt->count; i++) {
        const TableRules *rules =
            sink_rules(attempt->mirror->sink, attempt->writes[i]->object->record.table->name, err);

        if (!rules)
            return false;
        can_defer |= rules->has_deferrable;
        can_clear |= rules->clearable.count > 0;
    }
    if (can_defer && !try_together(*attempt, TRIAL_DEFERRED, err))
        return false;
    narrow(attempt, false);
    return !can_clear || try_together(*attempt, TRIAL_IMMEDIATE, err);
}

/* New rows of two tables that refer to each other are read apart, so neither could ever come first. Such a row is
 * stored without its references, and stays refused until a later read can fill them in. */
static bool open_key_cycle(HeldWrites *held, Mirror *mirror, HeldWrite *item, Err *err)
{
    Object *object = item->object;

    if (item->made || item->write.kind != WRITE_INSERT || !str_starts_with(str_of(item->write.refusal), KEY_VIOLATED))
        return true;

    const TableRules *rules = sink_rules(mirror->sink, object->record.table->name, err);
    if (!rules || !rules->is_in_key_cycle)
        return rules != NULL;

    RowWrite write = {.kind = WRITE_INSERT, .values = cleared_values(item, rules, &held->arena)};
    if (write.values && !write_and_read_back(mirror, object, &write, 1, &held->arena, err))
        return false;
    item->stored_in_part |= write.values && (!write.refusal || write.kind == WRITE_UPDATE);
    return true;
}

static bool try_all(HeldWrites *held, Mirror *mirror, Err *err)
{
    Attempt attempt = {held, mirror, arena_calloc(&held->arena, held->count, sizeof(HeldWrite *)), held->count, false};

    for (size_t i = 0; i < held->count; i++)
        attempt.writes[i] = &held->items[i];
    return try_in_turn(&attempt, err) && try_trials(&attempt, err);
}

static bool watch_if_needed(HeldWrites *held, Mirror *mirror, DeleteWatch *watch, Err *err)
{
    for (size_t i = 0; i < held->count; i++) {
        const TableRules *rules = sink_rules(mirror->sink, held->items[i].object->record.table->name, err);

        if (!rules)
            return false;
        if (rules->has_triggers && held->items[i].write.kind == WRITE_DELETE)
            return delete_watch_start(watch, mirror, &held->arena, err);
    }
    return true;
}

bool held_write(HeldWrites *held, Mirror *mirror, Err *err)
{
    DeleteWatch watch = {0};
    bool all_deletes_made = true;

    if (held->count > 0 && !(watch_if_needed(held, mirror, &watch, err) && try_all(held, mirror, err)))
        return false;
    for (size_t i = 0; i < held->count; i++) {
        HeldWrite *item = &held->items[i];

        if (item->write.kind != WRITE_DELETE) {
            if (!open_key_cycle(held, mirror, item, err))
                return false;
        } else if (item->made) {
            cascades_excuse(&held->cascades, item->object, value_str(item->write.values[COLUMN_ID]));
            delete_watch_expect(&watch, mirror, item->object);
        } else {
            all_deletes_made = false;
        }
    }
    /* Deletes that were undone are in the target's counts too, and would have the org read at each new try. */
    return cascades_repair(&held->cascades, mirror, &watch, err) &&
           (!all_deletes_made || delete_watch_finish(&watch, mirror, &held->arena, err));
}

void held_free(HeldWrites *held)
{
    free(held->items);
    arena_free(&held->arena);
    cascades_free(&held->cascades);
    *held = (HeldWrites){0};
}
