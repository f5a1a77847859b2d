/* Takes a spool of events to their rows a chunk at a time, and keeps the checkpoint's counts. */
#include "engine/stream/applier.h"

#include <assert.h>

#include "base/log.h"
#include "engine/history/recording.h"
#include "engine/history/versions_table.h"
#include "engine/reads/tasks.h"

/* What is remembered from one entry to the next, across chunks. */
typedef struct {
    bool counted_event;
    bool in_transaction; /* recent[newest] is a transaction of this commit */
} Tally;

static void remember_key(Applier *applier, const char *key)
{
    size_t len = strnlen(key, TRANSACTION_KEY_MAX);

    applier->newest = (applier->newest + 1) % APPLIER_RECENT_KEYS;
    memcpy(applier->recent[applier->newest], key, len);
    applier->recent[applier->newest][len] = '\0';
    applier->recent_hashes[applier->newest] = map_hash((Str){key, len});
}

void applier_init(Applier *applier, Mirror *mirror)
{
    *applier = (Applier){.mirror = mirror, .order = key_order_new(), .applied_before = mirror->checkpoint.commit_at};
    if (mirror->checkpoint.transaction_key)
        remember_key(applier, mirror->checkpoint.transaction_key);
}

void applier_free(Applier *applier)
{
    key_order_free(applier->order);
}

static bool was_recent(const Applier *applier, const char *key)
{
    uint64_t hash = map_hash(str_of(key));

    for (size_t i = 0; i < APPLIER_RECENT_KEYS; i++)
        if (applier->recent_hashes[i] == hash && strcmp(applier->recent[i], key) == 0)
            return true;
    return false;
}

static void count_transaction(Applier *applier, Tally *tally, const char *key)
{
    Checkpoint *checkpoint = &applier->mirror->checkpoint;

    if (tally->in_transaction && strcmp(applier->recent[applier->newest], key) == 0)
        return;
    if (was_recent(applier, key)) {
        checkpoint->splits++;
        log_info("late events of transaction %s were applied after the rest of it", key);
    } else {
        checkpoint->transactions++;
    }
    remember_key(applier, key);
    tally->in_transaction = true;
}

static void count_event(Applier *applier, Tally *tally, const Entry *entry)
{
    Mirror *mirror = applier->mirror;
    Object *object = entry->object;

    count_transaction(applier, tally, entry->version.transaction_key);
    mirror->checkpoint.events++;
    mirror->checkpoint.commit_at = entry->version.commit_at;
    mirror->duplicates--;
    object->events[entry->type]++;
    if (object->record.unheard > 0 && mirror_has_org(mirror))
        object->record.unheard = 0;
    tally->counted_event = true;
}

static bool reject(Mirror *mirror, const Entry *entry, Err *err)
{
    Rejection rejection = {.object = entry_has_table(entry) ? object_name(entry->object) : NULL,
                           .reason = entry->rejection,
                           .payload = entry->payload,
                           .form = entry->payload_is_digest ? PAYLOAD_DIGEST : PAYLOAD_KEPT};

    if (rejection.form == PAYLOAD_KEPT && mirror_hides_events(mirror))
        rejection.form = PAYLOAD_HIDDEN;
    if (!rejection.object || entry->id_count == 0)
        return mirror_reject(mirror, rejection, err);
    for (size_t i = 0; i < entry->id_count; i++) {
        Str id = {entry->ids[i], ID_LENGTH};

        if (erased_ids_have(&mirror->erased, id))
            continue;
        rejection.id = entry->ids[i];
        if (!mirror_reject(mirror, rejection, err) ||
            !mirror_queue_repairs(mirror, entry->object, "rejected", &id, 1, err) ||
            !history_note_lost_change(mirror, entry->object, id, entry->version.transaction_key, err))
            return false;
    }
    return true;
}

/* Does what is left once the entry's rows are written. */
static bool settle_entry(Applier *applier, Tally *tally, const Entry *entry, bool is_new, Err *err)
{
    Mirror *mirror = applier->mirror;

    if (entry->rejection) {
        uint64_t before = mirror->rejections;
        bool ok = reject(mirror, entry, err);

        applier->event_rejections += mirror->rejections - before;
        return ok;
    }
    if (!entry_has_table(entry))
        return true;
    /* An event counts as a duplicate until one of its pieces proves to be new. */
    if (!entry->continues) {
        tally->counted_event = false;
        mirror->duplicates++;
    }
    /* An event without values leaves no version behind, so in a file only its time tells that it was met before. */
    if (!mirror_has_org(mirror) && (entry->whole_object || entry->type > CHANGE_UNDELETE))
        is_new = entry->version.commit_at > applier->applied_before;
    else if (entry->whole_object)
        is_new = true;
    if (is_new && !tally->counted_event)
        count_event(applier, tally, entry);
    if (!entry->whole_object)
        return true;
    log_warn("%s changed more than events can tell, so it must be read from the org again", object_name(entry->object));
    return tasks_reread(mirror, entry->object, READ_LOAD, err);
}

/* Whether it stands for changes to an object with history that are missing from the stream. */
static bool breaks_history(const Entry *entry)
{
    return (entry->rejection || entry->whole_object) && entry_has_table(entry) && object_keeps_history(entry->object);
}

/* Enough for a whole commit, unless a transaction is huge or its events are merged from many rows. */
static size_t chunk_bytes(const Spool *spool)
{
    return ((spool->tail.len > SPOOL_MEMORY_BYTES ? spool->tail.len : SPOOL_MEMORY_BYTES) / 2) * 3;
}

/* An entry that breaks history ends its chunk, so that the reads it calls for are queued before any later event. */
static bool read_chunk(KeyOrder *order, SpoolReader *reader, Arena *arena, Err *err)
{
    while (key_order_bytes(order) < chunk_bytes(reader->spool) && !spool_reader_at_end(reader)) {
        Str packed;

        if (!spool_read_lasting(reader, arena, &packed, err))
            return false;

        Entry entry = key_order_add(order, packed);
        if (breaks_history(&entry))
            break;
    }
    return true;
}

static bool apply_chunk(Applier *applier, Tally *tally, Err *err)
{
    size_t count = 0;
    const OrderedEntry *entries = key_order_entries(applier->order, &count);
    Entry last = entry_unpack_header(entries[count - 1].packed);
    ObjectVersions *broken = breaks_history(&last) && last.whole_object ? &last.object->versions : NULL;

    if (broken)
        broken->broken_key = last.version.transaction_key;

    bool ok = key_order_apply(applier->order, applier->mirror, err);
    if (broken)
        broken->broken_key = NULL;
    for (size_t i = 0; ok && i < count; i++) {
        Entry entry = entry_unpack_header(entries[i].packed);

        ok = settle_entry(applier, tally, &entry, entries[i].is_new, err);
    }
    return ok;
}

bool applier_apply(Applier *applier, const EventRun *run, Err *err)
{
    Mirror *mirror = applier->mirror;
    SpoolReader reader = {.spool = &run->entries};
    Tally tally = {0};
    bool ok = true;

    assert(key_order_bytes(applier->order) == 0);
    while (ok && !spool_reader_at_end(&reader)) {
        Arena arena = {0};

        ok = read_chunk(applier->order, &reader, &arena, err) && apply_chunk(applier, &tally, err);
        key_order_clear(applier->order);
        arena_free(&arena);
    }
    if (tally.in_transaction) {
        xreplace(&mirror->checkpoint.transaction_key, applier->recent[applier->newest]);
        mirror->checkpoint.applied_at = mirror->sink->commit_time;
    }
    spool_reader_free(&reader);
    return ok;
}
