/* Writes files, then the manifest, then the log's entry. */
#include "lake/delta/commit.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text/codec.h"
#include "lake/delta/actions.h"

Commit commit_start(DeltaTable *table)
{
    return (Commit){.table = table, .version = table->head + 1};
}

bool commit_put(Commit *commit, FileKind kind, Str bytes, FileRef *out, Err *err)
{
    DeltaTable *table = commit->table;
    char *sha256 = arena_alloc(&table->arena, SHA256_HEX_SIZE);
    size_t limit = kind == FILE_MANIFEST ? MANIFEST_MOST_BYTES : MOST_FILE_BYTES;

    if (bytes.len > limit) {
        err_record(err, ERR_TARGET, LAKE_BAD_TABLE, "a file would be larger than %zu bytes", limit);
        return kind == FILE_MANIFEST && err_hint(err, "raise lake_file_rows, so that the table has fewer files");
    }
    sha256_hex(bytes, sha256);
    *out = (FileRef){file_id_new(commit->version, &table->arena), sha256, (int64_t)bytes.len};

    const char *key = delta_table_key(table, file_path(kind, out->id, &table->arena));
    if (!store_put(table->store, key, bytes, PUT_IF_ABSENT, err))
        return false;
    commit->written = xgrow(commit->written, &commit->written_capacity, commit->written_count + 1, sizeof key);
    commit->written[commit->written_count++] = key;
    commit->bytes += out->size;
    return true;
}

static bool create_log_entry(Commit *commit, Str actions, Err *err)
{
    DeltaTable *table = commit->table;
    const char *key = delta_table_key(table, commit_path(commit->version, &table->arena));
    bool ok = store_put(table->store, key, actions, PUT_IF_ABSENT, err);

    if (!ok && lake_fault_is(err, LAKE_EXISTS))
        return lake_fail(err, LAKE_OVERTAKEN, "someone else committed version %" PRId64 " first", commit->version);
    commit->written_count = 0;
    commit->bytes += (int64_t)actions.len;
    return ok;
}

bool commit_finish(Commit *commit, const Manifest *next, Err *err)
{
    Buf text = {0};
    FileRef stored;

    manifest_write(next, &text);
    bool ok = commit_put(commit, FILE_MANIFEST, buf_str(&text), &stored, err);
    if (ok) {
        text.len = 0;
        actions_write(commit->table->manifest, next, stored, clock_wall(), &text);
        ok = create_log_entry(commit, buf_str(&text), err);
    }
    buf_free(&text);
    return ok;
}

void commit_close(Commit *commit)
{
    Err ignored;

    for (size_t i = 0; i < commit->written_count; i++)
        if (!store_remove(commit->table->store, commit->written[i], &ignored))
            break;
    free(commit->written);
    commit->written = NULL;
    commit->written_count = commit->written_capacity = 0;
}
