/* The rules for applying events. Only versions decide what is applied: LastModifiedDate can be missing from an update
 * or equal across several, and replay ids are opaque. Whatever an event cannot settle is left to a repair. */
#include "engine/rows/event_rules.h"

#include <assert.h>

#include "base/log.h"
#include "engine/history/versions_table.h"
#include "engine/reads/tasks.h"
#include "events/diff.h"
#include "state/repair.h"

static const char AWAITS_VERDICT[] = "may_match";
static const char OUT_OF_ORDER[] = "out_of_order";
static const char BEFORE_TRUSTED[] = "before_trusted";
static const char MAY_BE_MERGED[] = REPAIR_MAY_BE_MERGED;
static const char HASHED_FIELD[] = "hashed_field";

/* What a row's long text is likely to take. */
enum { LONG_TEXT_BYTES = 32 << 10 };

EventRows event_rows_start(const Mirror *mirror, Object *object, Arena *arena)
{
    const Table *table = object->record.table;

    EventRows events = {pending_start(object, arena),        mirror,
                        mirror_projection(mirror, object),   person_columns(table),
                        table_find(table, "SystemModstamp"), table_find(table, MERGED_INTO_FIELD),
                        object->versions.doubts.count > 0};

    if (events.wants_whole_rows)
        pending_want_whole_rows(&events.pending);
    return events;
}

size_t event_rules_prepare(EventRows *events, PendingRow *row, const Entry *entry)
{
    PendingWrites *pending = &events->pending;
    const Table *table = pending->object->record.table;
    size_t bytes = pending_row_bytes(pending->object);

    if (events->wants_whole_rows)
        row->look_up = LOOK_UP_VALUES;
    for (size_t i = 0; i < entry->field_count; i++) {
        Binding *binding = entry->fields[i].binding;

        binding_refresh(binding, table, events->projection.filter);
        if (entry->fields[i].value.kind == RAW_DIFF &&
            projection_event_column(&events->projection, binding) != NO_COLUMN) {
            pending_want(pending, binding->column);
            pending_want(pending, events->stamp_column);
            bytes += LONG_TEXT_BYTES;
            row->look_up = LOOK_UP_VALUES;
        } else if (binding->is_name_part && entry->type == CHANGE_UPDATE) {
            for (size_t part = 0; part < PERSON_JOINED_PARTS; part++)
                pending_want(pending, events->person.parts[part]);
            row->look_up = LOOK_UP_VALUES;
        }
    }
    return bytes;
}

typedef enum { EVENT_IS_OLDER, EVENT_IS_SAME, EVENT_IS_NEWER } Order;

static Order compare_versions(const RowVersion *event, const RowVersion *stored)
{
    if (!stored->transaction_key)
        return EVENT_IS_NEWER;
    /* The commit time can differ within one transaction. */
    if (strcmp(event->transaction_key, stored->transaction_key) == 0) {
        if (event->sequence_number == stored->sequence_number)
            return EVENT_IS_SAME;
        return event->sequence_number < stored->sequence_number ? EVENT_IS_OLDER : EVENT_IS_NEWER;
    }
    /* The commit number only breaks ties: it can go backwards when the org moves. */
    if (event->commit_at != stored->commit_at)
        return event->commit_at < stored->commit_at ? EVENT_IS_OLDER : EVENT_IS_NEWER;
    return event->commit_number != 0 && event->commit_number < stored->commit_number ? EVENT_IS_OLDER : EVENT_IS_NEWER;
}

/* The first reason stands, unless it is OUT_OF_ORDER, which take_version may withdraw. */
static void queue_repair(PendingRow *row, const char *reason)
{
    if (!row->repair || row->repair == OUT_OF_ORDER)
        row->repair = reason;
    if (row->trail && reason != MAY_BE_MERGED)
        trail_distrust(row->trail, reason == BEFORE_TRUSTED ? TRAIL_SUSPECT : TRAIL_LACKING);
}

static void patch_text(EventRows *events, PendingRow *row, const Entry *entry, const BoundValue *field)
{
    size_t column = field->binding->column;
    Value old = pending_value(row, column);
    Value patched = {0};
    Str text;

    if (diff_apply(old.kind == VALUE_SET ? value_str(old) : str_of(""), field->value.text, events->pending.arena,
                   &text))
        patched = value_convert(events->pending.object->record.table->columns[column].field.type, (Raw){RAW_TEXT, text},
                                events->pending.arena);
    if (patched.kind == VALUE_SET || patched.kind == VALUE_NULL)
        row->write[column] = patched;
    /* A row read after this commit holds its text already. Stamps are whole seconds, so a tie proves nothing. */
    else if (value_time(pending_value(row, events->stamp_column)) <= entry->version.commit_at)
        queue_repair(row, "diff_mismatch");
}

static void set_value(EventRows *events, PendingRow *row, const BoundValue *field)
{
    Arena *arena = events->pending.arena;
    size_t column = field->binding->column;
    const Table *table = events->pending.object->record.table;
    FieldType type = table->columns[column].field.type;
    Value value =
        value_within_range(type, value_convert(type, field->value, arena), events->mirror->sink->fractions_are_doubles);

    /* The org always sends whole ids, but a file that went through a report or a spreadsheet may not. */
    if (type == TYPE_ID && value.kind == VALUE_SET && value.len < ID_LENGTH && !mirror_has_org(events->mirror)) {
        char *id = arena_alloc(arena, ID_SIZE);
        if (id_normalize(value_str(value), id))
            value = value_of((Str){id, ID_LENGTH});
    }
    if (value.kind != VALUE_MISFIT) {
        row->write[column] = value;
        return;
    }
    queue_repair(row, "value_does_not_fit");
    if (!field->binding->has_misfit)
        log_warn("%s.%s of %.*s is no %s%s, so it is left out and the row is queued to be read from the org; further"
                 " ones are only queued",
                 table->object, field->binding->field, (int)row->id.len, row->id.data, type_name(type),
                 type_is_temporal(type) ? " in ISO 8601"
                 : type == TYPE_NUMBER  ? " that the target can hold"
                                        : "");
    field->binding->has_misfit = true;
}

/* With no `compound`: every column that events keep current. */
static void clear_columns(const Table *table, Value *values, const char *compound)
{
    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++) {
        const Field *field = &table->columns[i].field;

        if (column_is_written(&table->columns[i]) &&
            (compound ? text_equal(field->compound, compound) : !field->derived))
            values[i] = value_null();
    }
}

static void join_name(EventRows *events, PendingRow *row)
{
    const Column *columns = events->pending.object->record.table->columns;
    Value parts[PERSON_JOINED_PARTS];

    /* No hash can be joined from the hashes of its parts. */
    if (events->person.name != NO_COLUMN && columns[events->person.name].field.hashed_with) {
        queue_repair(row, HASHED_FIELD);
        return;
    }
    for (size_t i = 0; i < PERSON_JOINED_PARTS; i++)
        parts[i] = pending_value(row, events->person.parts[i]);

    Value name = person_join(parts, events->pending.arena);
    if (name.kind == VALUE_SET && events->person.name != NO_COLUMN)
        row->write[events->person.name] = name;
}

static void set_fields(EventRows *events, PendingRow *row, const Entry *entry)
{
    const Table *table = events->pending.object->record.table;
    bool is_update = entry->type == CHANGE_UPDATE;
    bool may_have_values = row->stored || row->write;
    bool has_name = false;
    bool has_name_part = false;
    Value *values = pending_store(&events->pending, row);

    /* A create or an undelete carries the whole record, so what it does not name is empty. */
    if (!is_update && !entry->lists_empty_fields && may_have_values)
        clear_columns(table, values, NULL);
    for (size_t i = 0; is_update && i < entry->field_count; i++)
        if (entry->fields[i].binding->has_parts && entry->fields[i].value.kind == RAW_NULL)
            clear_columns(table, values, entry->fields[i].binding->field);

    for (size_t i = 0; i < entry->field_count; i++) {
        const BoundValue *field = &entry->fields[i];
        size_t column = projection_event_column(&events->projection, field->binding);
        bool is_null = field->value.kind == RAW_NULL;

        /* An event's schema can list a formula that the event never fills. */
        if (column == NO_COLUMN || column == events->stamp_column ||
            (is_null && !is_update && table->columns[column].field.derived))
            continue;
        if (field->form == FORM_HASH_OF_ROUNDED && mirror_has_org(events->mirror))
            queue_repair(row, HASHED_FIELD);
        if (!projection_form_fits(&events->projection, field))
            queue_repair(row, HASHED_FIELD);
        else if (field->value.kind == RAW_DIFF)
            patch_text(events, row, entry, field);
        else
            set_value(events, row, field);
        has_name |= column == events->person.name && !is_null;
        has_name_part |= field->binding->is_name_part;
    }
    if (has_name_part && !has_name)
        join_name(events, row);
}

/* An event of a whole record can lack fields that every record has, as a PricebookEntry's lacks the audit fields. What
 * a read has stored for them stays until the repair. */
static void owe_required_fields(const EventRows *events, PendingRow *row)
{
    const Table *table = events->pending.object->record.table;

    for (size_t i = FIRST_FIELD_COLUMN; mirror_has_org(events->mirror) && i < table->column_count; i++) {
        const Column *column = &table->columns[i];

        if (column->field.required && !column->field.derived && column_is_written(column) &&
            row->write[i].kind != VALUE_SET) {
            row->write[i] = (Value){.kind = VALUE_ABSENT};
            queue_repair(row, "missing_field");
        }
    }
}

/* Whether flagged rows say what they were merged into. */
static bool keeps_merges(const EventRows *events)
{
    return events->mirror->options->soft_deletes && events->merged_into_column != NO_COLUMN &&
           column_is_written(&events->pending.object->record.table->columns[events->merged_into_column]);
}

/* False if the event is to be skipped. */
static bool take_version(const EventRows *events, PendingRow *row, const Entry *entry)
{
    Order order = compare_versions(&entry->version, &row->version);

    if (order == EVENT_IS_NEWER)
        pending_advance(row, &entry->version);
    else if (order == EVENT_IS_OLDER && !row->repair)
        row->repair = OUT_OF_ORDER;
    /* A file that goes on to the stored version is being applied again, and had nothing out of order. */
    else if (order == EVENT_IS_SAME && row->repair == OUT_OF_ORDER && !mirror_has_org(events->mirror))
        row->repair = NULL;
    return order == EVENT_IS_NEWER;
}

/* Under a row filter, an event writes only to a row that the org has said matches. */
static bool is_kept_out(PendingRow *row, const Entry *entry)
{
    if (entry->scope == ENTRY_UNFILTERED)
        return false;
    if (entry->scope == ENTRY_NEEDS_VERDICT) {
        row->repair = AWAITS_VERDICT;
        /* An earlier part of the transaction may have deleted it, which then was no state that it was left in. */
        if (row->trail &&
            (row->state == ROW_LIVE || text_equal(row->version.transaction_key, entry->version.transaction_key)))
            trail_distrust(row->trail, TRAIL_LACKING);
    }
    return row->state != ROW_LIVE || (row->repair == AWAITS_VERDICT && entry->type != CHANGE_DELETE);
}

static bool apply_event(EventRows *events, PendingRow *row, const Entry *entry)
{
    const Object *object = events->pending.object;

    assert(events->pending.phase == PENDING_LOOKED_UP && entry->object == object && !entry->rejection);
    /* It may have been erased while the event waited. */
    if (!projection_admits_id(&events->projection, row->id))
        return false;
    /* A gap has no values, so it must not take the version from an event that has. */
    if (entry->type > CHANGE_UNDELETE) {
        queue_repair(row, entry->type == CHANGE_UNKNOWN ? "unknown_change_type" : "gap");
        return true;
    }
    /* A running read may still bring the record as it was before this. */
    if (is_kept_out(row, entry)) {
        row->touched = true;
        return true;
    }
    if (!take_version(events, row, entry))
        return false;
    /* It may be older than what a read has stored, and the events between the two may never come. */
    if (entry->version.commit_at <= object->record.trusted_after && object_is_loaded_or_loading(object))
        queue_repair(row, BEFORE_TRUSTED);
    /* Only an undelete or the org itself can say that a deleted record is back. */
    if (row->state == ROW_DELETED && (entry->type == CHANGE_CREATE || entry->type == CHANGE_UPDATE)) {
        pending_renew_tombstone(row);
        queue_repair(row, "after_delete");
        return true;
    }

    row->touched = true;
    if (entry->type == CHANGE_DELETE) {
        /* A merge looks like any other delete. */
        if (keeps_merges(events) && mirror_has_org(events->mirror) && (row->stored || row->write))
            queue_repair(row, MAY_BE_MERGED);
        pending_delete(row, entry->version.commit_at, entry->version.commit_user);
        return true;
    }
    if (entry->type == CHANGE_UPDATE && row->state != ROW_LIVE)
        queue_repair(row, "missing_row");
    set_fields(events, row, entry);
    if (entry->type != CHANGE_UPDATE)
        owe_required_fields(events, row);
    if (entry->type == CHANGE_UNDELETE && keeps_merges(events))
        row->write[events->merged_into_column] = value_null();
    return true;
}

static bool apply_and_trace(EventRows *events, PendingRow *row, const Entry *entry)
{
    const Object *object = events->pending.object;
    Arena *arena = events->pending.arena;
    const char *key = entry->version.transaction_key;

    if (!row->trail)
        row->trail = trail_new(pending_image(row), events->wants_whole_rows, arena);

    bool is_new = apply_event(events, row, entry);
    if ((row->repair && row->repair != MAY_BE_MERGED) || text_equal(key, object->versions.broken_key))
        trail_distrust(row->trail, TRAIL_SUSPECT);
    /* With no org, nothing would ever end a doubt. */
    if (!mirror_has_org(events->mirror))
        row->trail->trust = TRAIL_SOUND;
    if (row->trail->trust != TRAIL_SOUND)
        trail_drop_transaction(row->trail, key);
    else if (is_new && entry->type <= CHANGE_UNDELETE)
        trail_add(row->trail, (TrailStep){entry->type, entry->version, row->state == ROW_LIVE, row->write},
                  object->record.table->column_count, arena);
    return is_new;
}

bool event_rules_apply(EventRows *events, PendingRow *row, const Entry *entry)
{
    return (object_keeps_history(events->pending.object) ? apply_and_trace : apply_event)(events, row, entry);
}
