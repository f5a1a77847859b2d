#include "engine/history/recording.h"

#include <assert.h>

#include "engine/history/chain.h"
#include "engine/history/versions_table.h"
#include "engine/reads/tasks.h"
#include "state/history/versions.h"
#include "state/repair.h"

/* Some of a flush's rows, with what is stored about the doubts of them. */
typedef struct {
    Mirror *mirror;
    Object *object;
    Arena *arena;
    PendingRow **rows;
    Str *ids;
    size_t count;
    Map doubts, queued; /* by id: entries of _sfmirror_doubt and of _sfmirror_repair */
    Doubts to_save;
} Recording;

bool history_doubts_object(const Object *object)
{
    return tasks_have(object, READ_LOAD) || tasks_have(object, READ_CATCH_UP);
}

static Recording recording_start(Mirror *mirror, Object *object, size_t most, Arena *arena)
{
    assert(object_keeps_history(object));
    return (Recording){.mirror = mirror,
                       .object = object,
                       .arena = arena,
                       .rows = arena_alloc(arena, most * sizeof(PendingRow *)),
                       .ids = arena_alloc(arena, most * sizeof(Str)),
                       .to_save = {arena_alloc(arena, most * sizeof(Doubt)), 0}};
}

static void recording_add(Recording *recording, PendingRow *row)
{
    recording->rows[recording->count] = row;
    recording->ids[recording->count++] = row->id;
}

static void recording_free(Recording *recording)
{
    map_free(&recording->doubts);
    map_free(&recording->queued);
}

static bool find_doubts(Recording *recording, Err *err)
{
    Doubts found = {0};

    if (recording->count > 0 && recording->object->versions.doubts.count > 0 &&
        !doubts_find(recording->mirror->sink, object_name(recording->object), recording->ids, recording->count,
                     recording->arena, &found, err))
        return false;
    for (size_t i = 0; i < found.count; i++)
        map_put(&recording->doubts, found.items[i].id, &found.items[i]);
    return true;
}

static bool find_repairs(Recording *recording, Err *err)
{
    StrList queued = {0};

    if (recording->count > 0 && recording->object->repairs.waiting && mirror_has_org(recording->mirror) &&
        !repairs_among_except(recording->mirror->sink, object_name(recording->object), REPAIR_MAY_BE_MERGED,
                              recording->ids, recording->count, recording->arena, &queued, err))
        return false;
    for (size_t i = 0; i < queued.count; i++)
        map_put(&recording->queued, str_of(queued.items[i]), recording);
    return true;
}

static Doubt doubt_of(const Recording *recording, Str id)
{
    const Doubt *stored = map_get(&recording->doubts, id);

    return stored ? *stored : (Doubt){.id = id, .state = DOUBT_TRUE_STATE, .ahead_until = TIME_NONE};
}

static void keep_doubt(Recording *recording, Doubt doubt)
{
    DoubtSummary *summary = &recording->object->versions.doubts;

    if (summary->count++ == 0)
        summary->earliest = summary->latest = doubt.ahead_until;
    summary->earliest = time_earlier(summary->earliest, doubt.ahead_until);
    summary->latest = time_later(summary->latest, doubt.ahead_until);
    recording->to_save.items[recording->to_save.count++] = doubt;
}

static bool save_doubts(Recording *recording, Err *err)
{
    return (recording->doubts.count == 0 ? doubts_add : doubts_save)(
        recording->mirror->sink, object_name(recording->object), recording->to_save, err);
}

/* Whether the row's stored values were whole and just as a read had left them: a true state, whatever is in doubt. */
static bool is_as_read(const Recording *recording, Str id, const Value *stored)
{
    const Table *table = recording->object->record.table;
    const Doubt *doubt = map_get(&recording->doubts, id);

    if (!doubt || doubt->state != DOUBT_TRUE_STATE || doubt->ahead_until == TIME_NONE || !stored ||
        value_is_true(stored[COLUMN_IS_DELETED]) || stored[COLUMN_TRANSACTION_KEY].kind == VALUE_SET)
        return false;
    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++)
        if (column_is_written(&table->columns[i]) && stored[i].kind == VALUE_ABSENT)
            return false;
    return true;
}

/* The row is changing before its doubt has ended. A record that has no version yet would lose the state in which it was
 * found, and with a delete its whole past. */
static void keep_first_state(Chain *chain, const Value *stored)
{
    if (!chain->latest)
        (void)chain_catch_up(chain, &(RowImage){.values = stored, .is_live = true}, false);
}

/* Whether the row was a state that the record had when the trail's first event came. */
static bool starts_true(const Recording *recording, const PendingRow *row, const Doubt *doubt)
{
    if (!mirror_has_org(recording->mirror))
        return true;
    return doubt->state != DOUBT_LACKING && !map_get(&recording->queued, row->id) &&
           !history_doubts_object(recording->object);
}

/* Drops the steps that are older than a read which the row has had, and makes the last of them the trail's start. */
static void skip_steps_behind(Trail *trail, Millis ahead_until, size_t column_count, Arena *arena)
{
    size_t behind = trail->count;

    while (behind > 0 && trail->steps[behind - 1].version.commit_at > ahead_until)
        behind--;
    if (behind == 0)
        return;

    const TrailStep *last = &trail->steps[behind - 1];
    const Value *stored = trail->start.values;
    Value *values = stored || last->written ? arena_alloc(arena, column_count * sizeof *values) : NULL;
    for (size_t i = 0; values && i < column_count; i++) {
        values[i] = stored ? stored[i] : value_null();
        if (last->written && last->written[i].kind != VALUE_ABSENT)
            values[i] = last->written[i];
    }
    trail->start = (RowImage){values, last->is_live, last->version.commit_at, last->version};
    trail->steps += behind;
    trail->count -= behind;
}

/* Gives the row the versions that its events can vouch for. *is_current says whether that is all that it is owed. */
static bool follow_trail(Recording *recording, Chain *chain, const PendingRow *row, const Doubt *doubt,
                         bool *is_current, Err *err)
{
    Trail trail = *row->trail;
    bool was_in_doubt = map_get(&recording->doubts, row->id) != NULL;

    *is_current = false;
    if (row->outcome == OUTCOME_REFUSED || !starts_true(recording, row, doubt))
        return true;
    if (mirror_has_org(recording->mirror))
        skip_steps_behind(&trail, doubt->ahead_until, recording->object->record.table->column_count, recording->arena);

    bool is_behind = was_in_doubt || trail.count < row->trail->count;
    if (is_behind && (trail.count == 0 || !trail.start_is_whole))
        return true;
    if (!is_behind && trail.start.is_live && !chain_is_live(chain))
        return true;
    if (is_behind)
        (void)chain_catch_up(chain, &trail.start, doubt->has_left);
    *is_current = !is_behind && trail.trust == TRAIL_SOUND;
    return chain_follow(chain, &trail, is_behind ? trail.start.values : NULL, err);
}

static DoubtState state_after_events(const Recording *recording, const PendingRow *row, const Doubt *doubt)
{
    if (!mirror_has_org(recording->mirror))
        return doubt->state;
    if (doubt->state == DOUBT_LACKING || row->trail->trust == TRAIL_LACKING || row->outcome == OUTCOME_REFUSED)
        return DOUBT_LACKING;
    if (row->outcome == OUTCOME_UNCHANGED)
        return doubt->state;
    return row->version.commit_at <= doubt->ahead_until ? DOUBT_MIXED : DOUBT_TRUE_STATE;
}

/* The key of the first that the row is known not to have had in full, or NULL. */
static const char *first_missing_transaction(const PendingRow *row)
{
    if (row->outcome == OUTCOME_REFUSED && row->trail->count > 0)
        return row->trail->steps[0].version.transaction_key;
    return row->trail->trust == TRAIL_LACKING ? row->trail->dropped_key : NULL;
}

static bool record_events(Recording *recording, Chains *chains, Err *err)
{
    for (size_t i = 0; i < recording->count; i++) {
        const PendingRow *row = recording->rows[i];
        Doubt doubt = doubt_of(recording, row->id);
        Chain chain = chain_of(chains, row->id);
        bool is_current = false;

        if (is_as_read(recording, row->id, row->trail->start.values))
            keep_first_state(&chain, row->trail->start.values);
        doubt.ahead_until = time_later(doubt.ahead_until, recording->object->versions.record.lagging_until);
        if (!follow_trail(recording, &chain, row, &doubt, &is_current, err))
            return false;
        if (is_current)
            continue;
        if (!chain_retract(&chain, first_missing_transaction(row), err))
            return false;
        doubt.state = state_after_events(recording, row, &doubt);
        doubt.has_left &= row->state != ROW_LIVE;
        keep_doubt(recording, doubt);
    }
    return chains_write(chains, err);
}

bool history_record_events(Mirror *mirror, Object *object, PendingRow *const *rows, size_t count, Arena *arena,
                           Err *err)
{
    Recording recording = recording_start(mirror, object, count, arena);

    for (size_t i = 0; i < count; i++)
        if (rows[i]->trail && rows[i]->outcome != OUTCOME_HELD &&
            (rows[i]->outcome != OUTCOME_UNCHANGED || rows[i]->trail->trust == TRAIL_LACKING))
            recording_add(&recording, rows[i]);

    if (recording.count == 0)
        return true;

    Chains chains = {0};
    bool ok = find_doubts(&recording, err) && find_repairs(&recording, err) &&
              chains_open(&chains, mirror, object, recording.ids, recording.count, arena, err) &&
              record_events(&recording, &chains, err) && save_doubts(&recording, err);
    chains_free(&chains);
    recording_free(&recording);
    return ok;
}

/* Salesforce's time now, rounded up, since its clock is only told in whole seconds. No event overtakes a poll. */
static Millis landing_time(const Recording *recording)
{
    Millis now = recording->mirror->org_time;

    return recording->object->record.polled ? TIME_NONE : now - now % SECONDS(1) + SECONDS(1) - 1;
}

static Doubt doubt_after_read(const Recording *recording, const PendingRow *row)
{
    Doubt doubt = doubt_of(recording, row->id);
    bool is_repair = row->touched;
    bool has_changed = row->finding == FINDING_CHANGE && row->outcome > OUTCOME_TOMBSTONED;

    /* A row that lacked a change may equal the record by chance, with events still to come. */
    if (has_changed || (is_repair && doubt.state == DOUBT_LACKING))
        doubt.ahead_until = time_later(doubt.ahead_until, landing_time(recording));
    if (row->outcome == OUTCOME_REFUSED)
        doubt.state = DOUBT_LACKING;
    else if (is_repair || doubt.state != DOUBT_LACKING)
        doubt.state = DOUBT_TRUE_STATE;
    doubt.has_left = row->state != ROW_LIVE && (row->has_left || doubt.has_left);
    return doubt;
}

static bool is_to_amend(const PendingRow *row, const Column *column, size_t index)
{
    bool is_loading = column->state == COLUMN_LOADING && column_is_written(column);

    /* A field that comes back may find its value still in the row, but in no version that began while it was retired.
     */
    if (row->outcome == OUTCOME_UNCHANGED)
        return is_loading && row->state == ROW_LIVE;
    return row->outcome == OUTCOME_UPDATED && row->write[index].kind != VALUE_ABSENT &&
           (row->finding == FINDING_PART || is_loading);
}

/* Columns that are being loaded are amended at once: by the time that a doubt ends, they would look like changes. */
static bool amend(Mirror *mirror, Object *object, PendingRow *const *rows, size_t count, Arena *arena, Err *err)
{
    const Table *table = object->record.table;
    bool *columns = arena_calloc(arena, table->column_count, sizeof *columns);
    Str *ids = arena_alloc(arena, count * sizeof *ids);
    size_t id_count = 0;

    for (size_t i = 0; i < count; i++) {
        bool is_amended = false;

        for (size_t column = FIRST_FIELD_COLUMN; column < table->column_count; column++)
            if (is_to_amend(rows[i], &table->columns[column], column))
                is_amended = columns[column] = true;
        if (is_amended)
            ids[id_count++] = rows[i]->id;
    }
    if (id_count == 0)
        return true;

    const Table *layout = versions_table_layout(mirror, object, err);
    return layout && versions_amend(mirror->sink, layout, table, columns, ids, id_count, err);
}

static bool keep_first_states(const Recording *recording, Err *err)
{
    const Value **states = arena_alloc(recording->arena, recording->count * sizeof(Value *));
    Str *ids = arena_alloc(recording->arena, recording->count * sizeof *ids);
    size_t count = 0;
    Chains chains = {0};

    for (size_t i = 0; i < recording->count; i++) {
        const PendingRow *row = recording->rows[i];
        bool is_forgotten = row->is_purged && !row->has_left;

        if (row->finding == FINDING_CHANGE && row->outcome > OUTCOME_TOMBSTONED && !is_forgotten &&
            is_as_read(recording, row->id, row->stored)) {
            states[count] = row->stored;
            ids[count++] = row->id;
        }
    }
    if (count == 0)
        return true;

    bool ok = chains_open(&chains, recording->mirror, recording->object, ids, count, recording->arena, err);
    for (size_t i = 0; ok && i < count; i++) {
        Chain chain = chain_of(&chains, ids[i]);

        keep_first_state(&chain, states[i]);
    }
    ok = ok && chains_write(&chains, err);
    chains_free(&chains);
    return ok;
}

bool history_record_reads(Mirror *mirror, Object *object, PendingRow *const *rows, size_t count, Arena *arena, Err *err)
{
    Recording recording = recording_start(mirror, object, count, arena);

    for (size_t i = 0; i < count; i++)
        if (rows[i]->outcome != OUTCOME_HELD && rows[i]->finding != FINDING_PART &&
            (rows[i]->outcome != OUTCOME_UNCHANGED || rows[i]->touched))
            recording_add(&recording, rows[i]);

    bool ok = find_doubts(&recording, err) && keep_first_states(&recording, err) &&
              amend(mirror, object, rows, count, arena, err);
    for (size_t i = 0; ok && i < recording.count; i++)
        keep_doubt(&recording, doubt_after_read(&recording, recording.rows[i]));
    ok = ok && save_doubts(&recording, err);
    recording_free(&recording);
    return ok;
}

static bool note_lost_change(Recording *recording, Chains *chains, const char *transaction_key, Err *err)
{
    Doubt doubt = doubt_of(recording, recording->ids[0]);
    Chain chain = chain_of(chains, doubt.id);

    doubt.state = DOUBT_LACKING;
    keep_doubt(recording, doubt);
    return chain_retract(&chain, transaction_key, err) && chains_write(chains, err) && save_doubts(recording, err);
}

bool history_note_lost_change(Mirror *mirror, Object *object, Str id, const char *transaction_key, Err *err)
{
    if (!object_keeps_history(object) || !mirror_has_org(mirror))
        return true;

    Arena arena = {0};
    Recording recording = recording_start(mirror, object, 1, &arena);
    Chains chains = {0};
    recording.ids[recording.count++] = id;

    bool ok = find_doubts(&recording, err) && chains_open(&chains, mirror, object, &id, 1, &arena, err) &&
              note_lost_change(&recording, &chains, transaction_key, err);
    chains_free(&chains);
    recording_free(&recording);
    arena_free(&arena);
    return ok;
}
