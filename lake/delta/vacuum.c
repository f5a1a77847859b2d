/* Checkpoints and clean-up. A file never returns to a table, so one that was written for the oldest version that is
 * kept, or for an earlier one, and that this version does not use, is used by no later version either. */
#include "lake/delta/vacuum.h"

#include <inttypes.h>

#include "base/map.h"
#include "lake/delta/checkpoint.h"

/* Clean-up lists every file, so it waits until a tenth of `keep` has piled up, but no longer than an hour. */
enum { SLACK_SHARE = 10, FIRST_ENTRIES = 32 };
#define LONGEST_SLACK HOURS(1)
#define TEMPORARY_LIFE HOURS(1)

typedef struct {
    DeltaTable *table;
    Arena arena;
    Millis now;
    const Manifest *oldest; /* of those that are kept */
    Map used;               /* the paths of its files */
    Millis temporary_before;
} Vacuum;

static bool put_checkpoint(DeltaTable *table, const Manifest *manifest, Err *err)
{
    const char *key = delta_table_key(table, checkpoint_path(manifest->version, &table->arena));
    Buf bytes = {0};

    delta_checkpoint_write(manifest, &bytes);
    bool ok = store_put(table->store, key, buf_str(&bytes), PUT_IF_ABSENT, err) || lake_fault_is(err, LAKE_EXISTS);
    buf_free(&bytes);
    return ok;
}

static bool name_checkpoint(DeltaTable *table, const Manifest *manifest, Err *err)
{
    const char *text = arena_printf(&table->arena, "{\"version\":%" PRId64 ",\"size\":%" PRId64 "}\n",
                                    manifest->version, delta_checkpoint_actions(manifest));

    table->checkpoint = table->named_checkpoint = manifest->version;
    return store_put(table->store, delta_table_key(table, LAST_CHECKPOINT), str_of(text), PUT_REPLACE, err);
}

/* A pointer that a crash or a race left behind is mended too, as is a log with a commit missing. */
static bool needs_checkpoint(const DeltaTable *table)
{
    int64_t version = table->manifest->version;

    if (version < table->checkpoint)
        return false;
    return table->has_gap || table->named_checkpoint != table->checkpoint ||
           version - (table->checkpoint > 0 ? table->checkpoint : 0) >= CHECKPOINT_EVERY;
}

/* The version that was the head at `time`, as far as the listing goes, and the first version that it has a trace of. */
static bool find_versions(Vacuum *vacuum, Listing *log, Millis time, int64_t *first, int64_t *head_then, Err *err)
{
    log->folder = delta_table_key(vacuum->table, LOG_FOLDER);
    log->arena = &vacuum->arena;
    log->after = "0";
    if (!store_list(vacuum->table->store, log, err))
        return false;
    *first = *head_then = NO_VERSION_YET;
    for (size_t i = 0; i < log->count; i++) {
        int64_t version;
        LogEntryKind kind = log_entry_parse(log->entries[i].name, &version);

        if (*first == NO_VERSION_YET)
            *first = version;
        if (kind == LOG_ENTRY_COMMIT && (log->entries[i].modified > time || version > vacuum->table->head))
            break;
        if (kind == LOG_ENTRY_COMMIT)
            *head_then = version;
    }
    return true;
}

static void note_use(Vacuum *vacuum, FileKind kind, FileRef file)
{
    if (file.id)
        map_put(&vacuum->used, str_of(file_path(kind, file.id, &vacuum->arena)), vacuum);
}

static bool is_garbage(const Vacuum *vacuum, const char *path, const StoreEntry *entry)
{
    int64_t version;

    if (entry->is_folder)
        return false;
    if (str_starts_with(str_of(entry->name), STORE_TEMPORARY))
        return entry->modified <= vacuum->temporary_before;
    if (str_starts_with(str_of(path), LOG_FOLDER "/")) {
        log_entry_parse(entry->name, &version);
        return version != NO_VERSION_YET && version < vacuum->oldest->version;
    }
    return file_path_version(path, &version) && version <= vacuum->oldest->version &&
           !map_get(&vacuum->used, str_of(path));
}

/* `folder` is NULL for the table's own. */
static bool sweep(Vacuum *vacuum, const char *folder, Err *err)
{
    DeltaTable *table = vacuum->table;
    Listing listing = {.folder = folder ? delta_table_key(table, folder) : table->name, .arena = &vacuum->arena};

    if (!store_list(table->store, &listing, err))
        return false;
    for (const StoreEntry *entry = listing.entries; entry && entry < listing.entries + listing.count; entry++) {
        const char *path = folder ? arena_printf(&vacuum->arena, "%s/%s", folder, entry->name) : entry->name;

        if (is_garbage(vacuum, path, entry) && !store_remove(table->store, delta_table_key(table, path), err))
            return false;
    }
    return true;
}

/* The log goes last, since what is left of it is how the next call knows that work remains. */
static bool remove_expired(Vacuum *vacuum, Err *err)
{
    DeltaTable *table = vacuum->table;
    const Manifest *oldest = vacuum->oldest;
    size_t count;
    const DataFile *files = manifest_files(oldest, &vacuum->arena, &count);

    note_use(vacuum, FILE_MANIFEST, oldest->file);
    for (size_t i = 0; i < count; i++) {
        note_use(vacuum, FILE_DATA, files[i].data);
        note_use(vacuum, FILE_ROW_LIST, files[i].row_list);
        note_use(vacuum, FILE_VECTOR, files[i].vector);
    }
    if (oldest->version > 0 && !(put_checkpoint(table, oldest, err) &&
                                 (table->checkpoint >= oldest->version || name_checkpoint(table, oldest, err))))
        return false;
    return sweep(vacuum, NULL, err) && sweep(vacuum, OWN_FOLDER, err) && sweep(vacuum, LOG_FOLDER, err);
}

static bool expire(Vacuum *vacuum, Millis keep, Err *err)
{
    int64_t first, oldest, purge_below = vacuum->table->manifest->purge_below;
    Millis slack = time_earlier(keep / SLACK_SHARE, LONGEST_SLACK);

    /* No version of a new table expires, but attempts to create it may have left files. */
    if (vacuum->table->manifest->version == 0) {
        vacuum->oldest = vacuum->table->manifest;
        vacuum->temporary_before = vacuum->oldest->created_at;
        return remove_expired(vacuum, err);
    }
    if (!find_versions(vacuum, &(Listing){.limit = FIRST_ENTRIES}, vacuum->now - keep - slack, &first, &oldest, err))
        return false;
    if (first >= oldest && first >= purge_below)
        return true;
    if (!find_versions(vacuum, &(Listing){0}, vacuum->now - keep, &first, &oldest, err))
        return false;

    /* A half-written file may hold what was erased. Whoever is still writing one starts again. */
    vacuum->temporary_before = first < purge_below ? TIME_NEVER : vacuum->now - TEMPORARY_LIFE;
    if (!delta_table_manifest_at(vacuum->table, oldest > purge_below ? oldest : purge_below, &vacuum->oldest, err))
        return lake_fault_is(err, LAKE_ABSENT); /* another clean-up has gone further */
    return vacuum->oldest->version <= first || remove_expired(vacuum, err);
}

bool vacuum_table(DeltaTable *table, Millis keep, Millis now, Err *err)
{
    Vacuum vacuum = {.table = table, .now = now};

    if (needs_checkpoint(table) &&
        !(put_checkpoint(table, table->manifest, err) && name_checkpoint(table, table->manifest, err)))
        return false;
    bool ok = expire(&vacuum, time_earlier(keep, now), err);
    map_free(&vacuum.used);
    arena_free(&vacuum.arena);
    return ok;
}
