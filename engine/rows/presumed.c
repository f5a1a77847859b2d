/* Takes events through the usual rules and the usual flush, over rows that are only presumed. */
#include "engine/rows/presumed.h"

#include "engine/history/next_versions.h"
#include "engine/history/versions_table.h"
#include "engine/reads/tasks.h"
#include "engine/rows/flush.h"

struct PresumedEvent {
    Entry entry;
    PendingRow *row;
    bool *is_taken;
    PresumedEvent *next;
};

/* A row with nothing looked up takes half the memory, and the more rows there are, the more share a statement. */
enum { SLICE_BYTES = 2 * PENDING_BYTES };

static bool has_no_rules(Mirror *mirror, const Table *table, bool *has_none, Err *err)
{
    const TableRules *rules = sink_rules(mirror->sink, table->name, err);

    *has_none = rules && !rules->any;
    return rules != NULL;
}

bool presumed_suits(Mirror *mirror, Object *object, bool *suits, Err *err)
{
    bool keeps_history = object_keeps_history(object);

    *suits = sink_can_presume(mirror->sink, object->record.table) && !tasks_running(object) &&
             (!keeps_history || next_versions_suit(object));
    if (*suits && !has_no_rules(mirror, object->record.table, suits, err))
        return false;
    if (!*suits || !keeps_history)
        return true;

    const Table *versions = versions_table_layout(mirror, object, err);
    return versions && has_no_rules(mirror, versions, suits, err);
}

Presumed presumed_start(Mirror *mirror, Object *object, Arena *arena)
{
    return (Presumed){.mirror = mirror, .rows = event_rows_start(mirror, object, arena)};
}

void presumed_free(Presumed *presumed)
{
    pending_free(&presumed->rows.pending);
    arena_reset(presumed->rows.pending.arena);
}

/* An event that needs stored values, or that calls for a repair or leaves a doubt, is left for the usual way. */
static bool take_event(EventRows *rows, const PresumedEvent *event)
{
    PendingRow *row = event->row;
    bool is_taken = row->look_up == LOOK_UP_VERSION && event_rules_apply(rows, row, &event->entry) && !row->repair &&
                    (!row->trail || next_versions_take(rows->pending.object, row->trail));

    row->write = is_taken ? row->write : NULL;
    row->repair = NULL;
    /* Following it would need the stored version. */
    row->trail = NULL;
    return is_taken;
}

static bool send_slice(Presumed *presumed, Err *err)
{
    PendingWrites *pending = &presumed->rows.pending;

    pending_presume_live(pending);
    for (const PresumedEvent *event = presumed->events; event; event = event->next)
        *event->is_taken = take_event(&presumed->rows, event);

    bool ok = flush_all(pending, presumed->mirror, ORIGIN_EVENT, err) &&
              (!object_keeps_history(pending->object) || next_versions_write(presumed->mirror, pending, err));
    presumed_free(presumed);
    *presumed = presumed_start(presumed->mirror, pending->object, pending->arena);
    return ok;
}

bool presumed_offer(Presumed *presumed, Str packed, Str id, bool *is_taken, Err *err)
{
    PendingWrites *pending = &presumed->rows.pending;
    Entry header = entry_unpack_header(packed);

    if (header.type != CHANGE_UPDATE || header.scope != ENTRY_UNFILTERED)
        return true;

    PresumedEvent *event = arena_alloc(pending->arena, sizeof *event);
    *event =
        (PresumedEvent){entry_unpack(packed, pending->arena), pending_row(pending, id), is_taken, presumed->events};
    presumed->events = event;
    presumed->bytes += packed.len + event_rules_prepare(&presumed->rows, event->row, &event->entry);
    return presumed->bytes < SLICE_BYTES || send_slice(presumed, err);
}

bool presumed_finish(Presumed *presumed, bool *held, Err *err)
{
    return (!presumed->events || send_slice(presumed, err)) && sink_confirm(presumed->mirror->sink, held, err);
}
