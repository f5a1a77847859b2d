/* Finds a table's head and its manifest. */
#include "lake/delta/table.h"

#include <inttypes.h>

#include "base/json/json.h"
#include "base/text/codec.h"
#include "lake/delta/actions.h"

enum { MOST_BYSTANDERS = 100, LONGEST_POINTER = 1 << 20, MOST_READS = 3 };

#define START_AGAIN "move the table's folder away, and publish makes a new one"

const char *delta_table_key(DeltaTable *table, const char *path)
{
    return arena_printf(&table->arena, "%s/%s", table->name, path);
}

bool delta_table_get(DeltaTable *table, FileKind kind, FileRef file, Buf *out, Err *err)
{
    const char *key = delta_table_key(table, file_path(kind, file.id, &table->arena));
    char sha256[SHA256_HEX_SIZE];

    if (!store_get(table->store, key, (size_t)file.size, out, err))
        return false;
    sha256_hex(buf_str(out), sha256);
    if (out->len == (size_t)file.size && text_equal(sha256, file.sha256))
        return true;
    return lake_fail(err, LAKE_BAD_TABLE, "%s/%s does not match its checksum", table->store->location, key);
}

static bool read_manifest(DeltaTable *table, int64_t version, FileRef file, const Manifest **out, Err *err)
{
    Manifest *manifest = arena_alloc(&table->arena, sizeof *manifest);
    Buf text = {0};
    bool ok = delta_table_get(table, FILE_MANIFEST, file, &text, err) &&
              manifest_parse(buf_str(&text), &table->arena, manifest, err) &&
              (manifest->version == version || lake_fail(err, LAKE_BAD_TABLE, "the manifest is another version's"));

    buf_free(&text);
    manifest->file = file;
    if (ok)
        *out = manifest;
    else if (!err->hint[0])
        err_record_hint(err, START_AGAIN);
    return ok;
}

bool delta_table_manifest_at(DeltaTable *table, int64_t version, const Manifest **out, Err *err)
{
    CommitAuthor author = AUTHOR_BYSTANDER;
    int64_t at = version + 1;
    Buf text = {0};
    FileRef file = {0};
    bool ok = true;

    while (ok && author == AUTHOR_BYSTANDER && at > 0 && version - at < MOST_BYSTANDERS) {
        ok = store_get(table->store, delta_table_key(table, commit_path(--at, &table->arena)), COMMIT_MOST_BYTES, &text,
                       err);
        if (ok)
            author = actions_author(buf_str(&text), &table->arena, &file);
    }
    buf_free(&text);
    if (!ok)
        return false;
    if (author == AUTHOR_SFMIRROR)
        return read_manifest(table, at, file, out, err);
    err_record(err, ERR_TARGET, LAKE_BAD_TABLE,
               "%s/%s is someone else's table, or they changed it: sfmirror did not commit version %" PRId64,
               table->store->location, table->name, at);
    return err_hint(err, "nothing was overwritten. Choose another lake, or " START_AGAIN
                         ". Let no other program write to it or OPTIMIZE it");
}

/* It is only a hint, so one that cannot be understood is as good as none. */
static bool read_checkpoint_pointer(DeltaTable *table, Err *err)
{
    Buf text = {0};
    bool found = store_get(table->store, delta_table_key(table, LAST_CHECKPOINT), LONGEST_POINTER, &text, err);
    Err ignored;
    Json *json = found ? json_parse(buf_str(&text), NULL, &ignored) : NULL;
    int64_t version;
    bool is_known = json_int64(json_get(json, "version"), &version) && version >= 0 && version < HIGHEST_VERSION;

    table->named_checkpoint = is_known ? version : NO_VERSION_YET;
    json_free(json);
    buf_free(&text);
    return found || lake_fault_is(err, LAKE_ABSENT);
}

static bool list_log(DeltaTable *table, int64_t from, Err *err)
{
    Arena arena = {0};
    Listing listing = {.folder = delta_table_key(table, LOG_FOLDER), .arena = &arena};
    int64_t unbroken_from = 0;

    if (from > 0)
        listing.after = arena_printf(&arena, "%020" PRId64, from);
    bool ok = store_list(table->store, &listing, err);
    table->head = table->checkpoint = NO_VERSION_YET;
    for (size_t i = 0; ok && i < listing.count; i++) {
        int64_t version;
        LogEntryKind kind = log_entry_parse(listing.entries[i].name, &version);

        if (kind == LOG_ENTRY_CHECKPOINT)
            table->checkpoint = version;
        if (kind != LOG_ENTRY_COMMIT)
            continue;
        if (version != table->head + 1)
            unbroken_from = version;
        table->head = version;
    }
    table->has_gap = unbroken_from > table->checkpoint + 1;
    arena_free(&arena);
    return ok;
}

static bool is_ours(const StoreEntry *entry)
{
    int64_t version;

    if (entry->is_folder)
        return text_equal(entry->name, LOG_FOLDER) || text_equal(entry->name, OWN_FOLDER);
    return entry->name[0] == '.' || file_path_version(entry->name, &version);
}

/* With no commit, the folder may hold only what an interrupted first publish left. */
static bool check_vacant(DeltaTable *table, Err *err)
{
    Listing listing = {.folder = table->name, .arena = &table->arena};
    const char *stranger = table->checkpoint != NO_VERSION_YET ? "a checkpoint" : NULL;

    if (!store_list(table->store, &listing, err))
        return false;
    for (size_t i = 0; i < listing.count && !stranger; i++)
        if (!is_ours(&listing.entries[i]))
            stranger = listing.entries[i].name;
    if (!stranger)
        return true;
    err_record(err, ERR_TARGET, LAKE_BAD_TABLE, "%s/%s holds someone else's files, such as %.100s",
               table->store->location, table->name, stranger);
    return err_hint(err, "nothing was overwritten. Choose another lake, or " START_AGAIN);
}

static bool read_once(DeltaTable *table, Err *err)
{
    arena_reset(&table->arena);
    table->manifest = NULL;
    if (!read_checkpoint_pointer(table, err) || !list_log(table, table->named_checkpoint, err))
        return false;
    if (table->named_checkpoint > 0 && (table->head == NO_VERSION_YET || table->checkpoint == NO_VERSION_YET) &&
        !list_log(table, 0, err))
        return false;
    if (table->head == NO_VERSION_YET)
        return check_vacant(table, err);
    return delta_table_manifest_at(table, table->head, &table->manifest, err);
}

/* Another publisher may commit and clean up between our listing and our reading. */
bool delta_table_read(DeltaTable *table, Err *err)
{
    for (int reads = 1; !read_once(table, err); reads++) {
        if (!lake_fault_is(err, LAKE_ABSENT))
            return false;
        if (reads == MOST_READS) {
            err->fault = LAKE_BAD_TABLE;
            return err_hint(err, START_AGAIN);
        }
    }
    return true;
}

void delta_table_free(DeltaTable *table)
{
    arena_free(&table->arena);
    table->manifest = NULL;
}
