/* What is read from a lake: a commit, a file's name, a listing and a manifest. A manifest that is accepted can be
 * written as a commit that we recognise, as a checkpoint, and as itself again. */
#include "lake/delta/actions.h"
#include "lake/delta/checkpoint.h"
#include "lake/delta/names.h"
#include "lake/store/s3_xml.h"
#include "tests/fuzz/fuzz.h"

static void require_writable(const Manifest *manifest, Arena *arena)
{
    FileRef stored = {file_id_new(manifest->version, arena), "0", 1}, found;
    Buf first = {0}, second = {0};
    Manifest again;
    Err err;

    manifest_write(manifest, &first);
    require(manifest_parse(buf_str(&first), arena, &again, &err));
    manifest_write(&again, &second);
    require(str_equal(buf_str(&first), buf_str(&second)));

    first.len = 0;
    actions_write(NULL, manifest, stored, 0, &first);
    require(actions_author(buf_str(&first), arena, &found) == AUTHOR_SFMIRROR && text_equal(found.id, stored.id));
    delta_checkpoint_write(manifest, &second);
    buf_free(&first);
    buf_free(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str input = {(const char *)data, size};
    Arena arena = {0};
    Manifest manifest;
    FileRef file;
    int64_t version;
    Err err;

    if (actions_author(input, &arena, &file) == AUTHOR_SFMIRROR)
        require(file_path_version(file_path(FILE_MANIFEST, file.id, &arena), &version));
    if (log_entry_parse(arena_text(&arena, input), &version) == LOG_ENTRY_COMMIT)
        require(str_ends_with(str_of(commit_path(version, &arena)), arena_text(&arena, input)));
    require(str_of(xml_text(input, "Key", &arena)).len <= size);
    if (manifest_parse(input, &arena, &manifest, &err))
        require_writable(&manifest, &arena);
    arena_free(&arena);
    return 0;
}
