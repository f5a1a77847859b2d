/* Transactions, from events. */
#include "engine/stream/assembler.h"

#include <assert.h>
#include <stdlib.h>

#include "base/text/codec.h"

enum {
    SMALL_EVENT_BYTES = 256,
    LAST_TRANSACTION_BYTES = 3 << 20, /* that may follow a full commit's, with nothing spilled */
};

typedef struct {
    int64_t sequence_number;
    size_t offset;
} Place;

/* The larger a commit, the more of its rows share a page; memory sets the bound. That matters most where whole pages
 * are written, and history more than doubles those. */
static size_t bytes_for_a_commit(const Mirror *mirror)
{
    if (!mirror->sink->writes_whole_pages)
        return 5 << 20;
    return mirror->options->history.count > 0 ? 28 << 20 : 13 << 20;
}

void assembler_init(Assembler *assembler, const Mirror *mirror)
{
    *assembler = (Assembler){.full_bytes = bytes_for_a_commit(mirror)};
}

static int compare_places(const void *left, const void *right)
{
    const Place *a = left;
    const Place *b = right;

    if (a->sequence_number != b->sequence_number)
        return a->sequence_number < b->sequence_number ? -1 : 1;
    return a->offset < b->offset ? -1 : 1;
}

static bool move_sorted(Spool *to, Spool *from, size_t memory_bytes, Err *err)
{
    Place *places = xcalloc(from->record_count, sizeof *places);
    SpoolReader reader = {.spool = from};
    Str packed;
    bool ok = true;

    for (size_t i = 0; ok && i < from->record_count; i++) {
        places[i].offset = reader.offset;
        ok = spool_read(&reader, &packed, err);
        places[i].sequence_number = ok ? entry_unpack_header(packed).version.sequence_number : 0;
    }
    qsort(places, from->record_count, sizeof *places, compare_places);
    for (size_t i = 0; ok && i < from->record_count; i++) {
        reader.offset = places[i].offset;
        ok = spool_read(&reader, &packed, err) && spool_add(to, packed, memory_bytes, err);
    }
    spool_reader_free(&reader);
    free(places);
    return ok;
}

static void set_text(Buf *buf, Str text)
{
    buf->len = 0;
    buf_add(buf, text.data, text.len);
}

static void run_extend(EventRun *run, size_t events, Str position, Millis newest)
{
    run->newest = run->event_count > 0 ? time_later(run->newest, newest) : newest;
    run->event_count += events;
    if (position.len > 0)
        set_text(&run->position, position);
}

void event_run_clear(EventRun *run)
{
    spool_clear(&run->entries);
    run->event_count = run->position.len = 0;
}

bool assembler_end_transaction(Assembler *assembler, Err *err)
{
    EventRun *open = &assembler->open;
    EventRun *ready = &assembler->ready;

    if (open->event_count == 0)
        return true;

    size_t memory_bytes = assembler->full_bytes + LAST_TRANSACTION_BYTES;
    bool ok = assembler->out_of_order ? move_sorted(&ready->entries, &open->entries, memory_bytes, err)
                                      : spool_move(&ready->entries, &open->entries, memory_bytes, err);
    run_extend(ready, open->event_count, buf_str(&open->position), open->newest);
    event_run_clear(open);
    return ok;
}

bool assembler_meet_key(Assembler *assembler, const char *transaction_key, Err *err)
{
    Str key = str_of(transaction_key);

    if (key.len > 0 && assembler->open_key.len > 0 && !str_equal(key, buf_str(&assembler->open_key)) &&
        !assembler_end_transaction(assembler, err))
        return false;
    if (assembler->open.event_count == 0) {
        assembler->open_key.len = 0;
        assembler->last_sequence = INT64_MIN;
        assembler->out_of_order = false;
    }
    if (key.len > 0 && assembler->open_key.len == 0)
        set_text(&assembler->open_key, key);
    return true;
}

static bool add_entry(Assembler *assembler, Entry entry, const char *const *ids, Err *err)
{
    size_t ids_left = entry.id_count;

    assembler->out_of_order |= entry.version.sequence_number < assembler->last_sequence;
    assembler->last_sequence = entry.version.sequence_number;
    while (true) {
        entry.id_count = ids_left < ENTRY_MAX_IDS ? ids_left : ENTRY_MAX_IDS;
        assembler->packed.len = 0;
        entry_pack(&entry, ids, &assembler->packed);
        if (!spool_add(&assembler->open.entries, buf_str(&assembler->packed), SPOOL_MEMORY_BYTES, err))
            return false;
        ids_left -= entry.id_count;
        if (ids_left == 0)
            return true;
        ids += entry.id_count;
        entry.continues = true;
    }
}

/* The change, less the records that are not to be stored. */
static Change admitted_part(Assembler *assembler, const Projection *projection, const Change *change)
{
    Change part = *change;

    arena_reset(&assembler->arena);
    if (projection->erased->count == 0)
        return part;

    const char **ids = arena_calloc(&assembler->arena, change->id_count, sizeof *ids);
    part.ids = ids;
    part.id_count = 0;
    for (size_t i = 0; i < change->id_count; i++)
        if (projection_admits_id(projection, str_of(change->ids[i])))
            ids[part.id_count++] = change->ids[i];
    return part;
}

static EntryScope scope_of(const Projection *projection, Object *object, const Change *change)
{
    const RowFilter *filter = row_filter_of(projection->filter->where, projection->object);

    if (!filter)
        return ENTRY_UNFILTERED;
    if (change->type == CHANGE_CREATE || change->type == CHANGE_UNDELETE)
        return ENTRY_NEEDS_VERDICT;
    for (size_t i = 0; change->type == CHANGE_UPDATE && i < change->field_count; i++) {
        const Binding *binding =
            bindings_get(&object->bindings, change->fields[i].path, projection->table, projection->filter);

        /* A compound that is emptied whole does not name its parts. */
        if (binding->has_parts || row_filter_names(filter, binding->field, binding->compound))
            return ENTRY_NEEDS_VERDICT;
    }
    return ENTRY_IF_STORED;
}

static Entry entry_of(Assembler *assembler, const Projection *projection, Object *object, const Change *change)
{
    Entry entry = {.object = object,
                   .type = change->type,
                   .scope = scope_of(projection, object, change),
                   .version = {change->transaction_key, change->commit_user, change->commit_at, change->commit_number,
                               change->sequence_number},
                   .whole_object = change->whole_object,
                   .lists_empty_fields = change->lists_empty_fields,
                   .id_count = change->id_count};

    assembler->fields =
        xgrow(assembler->fields, &assembler->field_capacity, change->field_count + 1, sizeof(BoundValue));
    for (size_t i = 0; entry.scope != ENTRY_NEEDS_VERDICT && i < change->field_count; i++) {
        const ChangeField *field = &change->fields[i];
        BoundValue *kept = &assembler->fields[entry.field_count];

        if (field->is_hash && field->value.kind == RAW_TEXT)
            entry.field_count += projection_event_hash(projection, &object->bindings, field->path, field->value, kept);
        else
            entry.field_count += projection_event_value(projection, &object->bindings, field->path, field->type,
                                                        field->value, &assembler->arena, kept);
    }
    entry.fields = assembler->fields;
    return entry;
}

static bool add_change(Assembler *assembler, const Mirror *mirror, Object *object, const Change *change, Err *err)
{
    Projection projection = mirror_projection(mirror, object);
    Change part = admitted_part(assembler, &projection, change);

    return (part.id_count == 0 && change->id_count > 0) ||
           add_entry(assembler, entry_of(assembler, &projection, object, &part), part.ids, err);
}

bool assembler_add(Assembler *assembler, const Mirror *mirror, Object *object, const Change *change, Err *err)
{
    if (!assembler_meet_key(assembler, change->transaction_key, err))
        return false;
    run_extend(&assembler->open, 1, str_of(change->replay_id), change->commit_at);
    if (object && !add_change(assembler, mirror, object, change, err))
        return false;
    return !change->ends_transaction || assembler_end_transaction(assembler, err);
}

bool assembler_add_bad(Assembler *assembler, const Mirror *mirror, Object *object, const Change *header,
                       const char *reason, Str payload, Err *err)
{
    assert(reason);
    if (!assembler_meet_key(assembler, header->transaction_key, err))
        return false;
    run_extend(&assembler->open, 1, str_of(header->replay_id), TIME_NONE);

    /* Its own number may be unknown, so it keeps its place behind the event before it. */
    Entry entry = {.object = object,
                   .version = {.transaction_key = header->transaction_key, .sequence_number = assembler->last_sequence},
                   .id_count = object ? header->id_count : 0,
                   .rejection = reason,
                   .payload = payload};
    char digest[SHA256_HEX_SIZE];
    if (mirror_hides_events(mirror)) {
        sha256_hex(payload, digest);
        entry.payload = str_of(digest);
        entry.payload_is_digest = true;
    }
    return add_entry(assembler, entry, header->ids, err);
}

bool assembler_is_full(const Assembler *assembler)
{
    return spool_size(&assembler->ready.entries) >= assembler->full_bytes ||
           assembler->ready.event_count >= assembler->full_bytes / SMALL_EVENT_BYTES;
}

void assembler_free(Assembler *assembler)
{
    EventRun *runs[] = {&assembler->open, &assembler->ready};

    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        spool_free(&runs[i]->entries);
        buf_free(&runs[i]->position);
    }
    buf_free(&assembler->open_key);
    buf_free(&assembler->packed);
    free(assembler->fields);
    arena_free(&assembler->arena);
}
