/* From a spool of events to folds, and the counts that the checkpoint keeps. */
#include "engine/applier.h"

#include <stdlib.h>

#include "base/log.h"
#include "engine/effect.h"
#include "engine/tasks.h"

typedef struct {
    Entry *entries;
    size_t entry_count, entry_capacity;
    EventFold *folds;
    size_t fold_count;
} Chunk;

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
}

void applier_init(Applier *applier, Mirror *mirror)
{
    *applier = (Applier){.mirror = mirror, .applied_before = mirror->checkpoint.commit_at};
    if (mirror->checkpoint.transaction_key)
        remember_key(applier, mirror->checkpoint.transaction_key);
}

void applier_free(Applier *applier)
{
    arena_free(&applier->arena);
}

static EventFold *fold_for(Applier *applier, Chunk *chunk, Object *object)
{
    for (size_t i = 0; i < chunk->fold_count; i++)
        if (chunk->folds[i].fold.object == object)
            return &chunk->folds[i];
    chunk->folds[chunk->fold_count] = event_fold_start(applier->mirror, object, &applier->arena);
    return &chunk->folds[chunk->fold_count++];
}

/* An object that never got its table is loaded whole when it does. */
static bool has_table(const Entry *entry)
{
    return entry->object && entry->object->created;
}

static bool read_chunk(Applier *applier, SpoolReader *reader, Chunk *chunk, Err *err)
{
    chunk->folds = arena_alloc(&applier->arena, applier->mirror->object_count * sizeof *chunk->folds);
    for (size_t bytes = 0; bytes < fold_chunk_bytes(applier->mirror) && !spool_reader_at_end(reader);) {
        Str packed;

        if (!spool_read(reader, &packed, err))
            return false;
        chunk->entries = xgrow(chunk->entries, &chunk->entry_capacity, chunk->entry_count + 1, sizeof(Entry));

        Entry *entry = &chunk->entries[chunk->entry_count++];
        *entry = entry_unpack(packed, &applier->arena);
        bytes += packed.len;
        if (has_table(entry) && !entry->rejection)
            bytes += effect_prepare(fold_for(applier, chunk, entry->object), entry);
    }
    return true;
}

static bool was_recent(const Applier *applier, const char *key)
{
    for (size_t i = 0; i < APPLIER_RECENT_KEYS; i++)
        if (strcmp(applier->recent[i], key) == 0)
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
    if (object->record.unheard > 0 && mirror_has_org(mirror)) {
        object->record.unheard = 0;
        object->dirty = true;
    }
    tally->counted_event = true;
}

static bool reject(Mirror *mirror, const Entry *entry, Err *err)
{
    const char *object = has_table(entry) ? entry->object->record.table->object : NULL;

    if (!object || entry->id_count == 0)
        return mirror_reject(mirror, object, NULL, entry->rejection, entry->payload, err);
    for (size_t i = 0; i < entry->id_count; i++) {
        Str id = {entry->ids[i], ID_LENGTH};

        if (!mirror_reject(mirror, object, entry->ids[i], entry->rejection, entry->payload, err) ||
            !mirror_queue_repairs(mirror, entry->object, "rejected", &id, 1, err))
            return false;
    }
    return true;
}

static bool apply_entry(Applier *applier, Chunk *chunk, Tally *tally, const Entry *entry, Err *err)
{
    Mirror *mirror = applier->mirror;

    if (entry->rejection)
        return reject(mirror, entry, err);
    if (!has_table(entry))
        return true;
    if (!entry->continues) {
        tally->counted_event = false;
        mirror->duplicates++;
    }

    bool is_new = effect_apply(fold_for(applier, chunk, entry->object), entry) || entry->whole_object;
    /* An event without values leaves no version behind, so in a file only its time tells that it was met before. */
    if (!mirror_has_org(mirror) && (entry->whole_object || entry->type > CHANGE_UNDELETE))
        is_new = entry->version.commit_at > applier->applied_before;
    if (is_new && !tally->counted_event)
        count_event(applier, tally, entry);
    if (!entry->whole_object)
        return true;
    log_warn("%s changed more than events can tell, so it must be read from the org again",
             entry->object->record.table->object);
    return tasks_reread(mirror, entry->object, READ_LOAD, err);
}

static bool apply_chunk(Applier *applier, Chunk *chunk, Tally *tally, Err *err)
{
    for (size_t i = 0; i < chunk->fold_count; i++)
        if (!fold_fetch(&chunk->folds[i].fold, applier->mirror, err))
            return false;
    for (size_t i = 0; i < chunk->entry_count; i++)
        if (!apply_entry(applier, chunk, tally, &chunk->entries[i], err))
            return false;
    for (size_t i = 0; i < chunk->fold_count; i++)
        if (!fold_write(&chunk->folds[i].fold, applier->mirror, err))
            return false;
    return true;
}

bool applier_apply(Applier *applier, const EventRun *run, Err *err)
{
    Mirror *mirror = applier->mirror;
    SpoolReader reader = {.spool = &run->entries};
    Chunk chunk = {0};
    Tally tally = {0};
    bool ok = true;

    while (ok && !spool_reader_at_end(&reader)) {
        ok = read_chunk(applier, &reader, &chunk, err) && apply_chunk(applier, &chunk, &tally, err);
        while (chunk.fold_count > 0)
            fold_free(&chunk.folds[--chunk.fold_count].fold);
        chunk.entry_count = 0;
        arena_reset(&applier->arena);
    }
    if (tally.in_transaction) {
        xreplace(&mirror->checkpoint.transaction_key, applier->recent[applier->newest]);
        mirror->checkpoint.applied_at = mirror->sink->commit_time;
    }
    free(chunk.entries);
    spool_reader_free(&reader);
    return ok;
}
