/* The bookkeeping that follows from a change to a table. */
#include "engine/rows/observer.h"

#include "engine/history/recording.h"
#include "engine/history/versions_table.h"

#include <assert.h>

static void count_rows(const StoredRows *stored)
{
    for (size_t i = 0; i < stored->count; i++) {
        RowOutcome outcome = stored->rows[i]->outcome;

        assert(outcome >= OUTCOME_TOMBSTONED);
        stored->object->record.row_count += (outcome == OUTCOME_INSERTED) - (outcome == OUTCOME_DELETED);
    }
}

static bool write_tombstones(Mirror *mirror, const StoredRows *stored, Arena *scratch, Err *err)
{
    Tombstone *saved = NULL;
    Str *lifted = arena_alloc(scratch, stored->count * sizeof *lifted);
    size_t saved_count = 0;
    size_t lifted_count = 0;

    for (size_t i = 0; i < stored->count; i++) {
        const PendingRow *row = stored->rows[i];

        if (pending_owes_tombstone(row)) {
            saved = saved ? saved : arena_alloc(scratch, (stored->count - i) * sizeof *saved);
            saved[saved_count++] = (Tombstone){row->id, row->deleted_at, row->deleted_by, row->version};
        } else if (row->state == ROW_LIVE && pending_has_stored_tombstone(row)) {
            lifted[lifted_count++] = row->id;
        }
    }
    return tombstones_save(mirror->sink, object_name(stored->object), saved, saved_count, err) &&
           tombstones_remove(mirror->sink, object_name(stored->object), lifted, lifted_count, err);
}

/* Tables are read one by one, so a row that a foreign key refused may fit once a read has changed another table. */
static bool note_changed_keys(Mirror *mirror, Object *object, RowOrigin origin, Err *err)
{
    if (origin != ORIGIN_READ)
        return true;

    const TableRules *rules = sink_rules(mirror->sink, object->record.table->name, err);
    if (!rules)
        return false;
    object->history.changed_keys |= rules->has_foreign_keys;
    return true;
}

static bool changes_table(const StoredRows *stored)
{
    for (size_t i = 0; i < stored->count; i++)
        if (stored->rows[i]->outcome != OUTCOME_TOMBSTONED)
            return true;
    return false;
}

bool observer_rows_stored(Mirror *mirror, const StoredRows *stored, Arena *scratch, Err *err)
{
    assert(object_has_table(stored->object));
    count_rows(stored);
    return write_tombstones(mirror, stored, scratch, err) &&
           (!changes_table(stored) || note_changed_keys(mirror, stored->object, stored->origin, err));
}

bool observer_rows_flushed(Mirror *mirror, const StoredRows *flushed, Arena *scratch, Err *err)
{
    return !object_keeps_history(flushed->object) ||
           (flushed->origin == ORIGIN_EVENT ? history_record_events : history_record_reads)(
               mirror, flushed->object, flushed->rows, flushed->count, scratch, err);
}

bool observer_row_stored_in_part(Mirror *mirror, Object *object, RowOrigin origin, Err *err)
{
    object->record.row_count++;
    return note_changed_keys(mirror, object, origin, err);
}

void observer_rows_lost(Object *object, int64_t count)
{
    object->record.row_count -= count;
}
