/* Writes the Delta log's actions, and recognises our own commits. */
#include "lake/delta/actions.h"

#include <inttypes.h>

#include "base/json/json.h"
#include "base/map.h"
#include "lake/delta/names.h"
#include "lake/delta/vector.h"

enum { LONGEST_COMMIT_INFO = 1 << 20 };

Protocol actions_protocol(const Manifest *manifest)
{
    return manifest->has_vectors ? (Protocol){3, 7} : (Protocol){1, 2};
}

static const char *keep_text(Buf *text, Arena *arena)
{
    const char *copy = arena_text(arena, buf_str(text));

    buf_free(text);
    return copy;
}

const char *actions_schema(const Manifest *manifest, Arena *arena)
{
    Buf text = {0};

    buf_add_text(&text, "{\"type\":\"struct\",\"fields\":[");
    for (size_t i = 0; i < manifest->column_count; i++) {
        buf_printf(&text, "%s{\"name\":", i ? "," : "");
        json_add_string(&text, str_of(manifest->columns[i].name));
        buf_printf(&text, ",\"type\":\"%s\",\"nullable\":true,\"metadata\":{}}",
                   delta_type_name(manifest->columns[i].type, arena));
    }
    buf_add_text(&text, "]}");
    return keep_text(&text, arena);
}

static void add_bounds(Buf *out, const char *which, const Manifest *manifest, const char *key, Millis stamp)
{
    char time[TIME_TEXT_SIZE];

    time_format(stamp, time);
    buf_printf(out, ",\"%s\":{", which);
    json_add_string(out, str_of(manifest->key_column));
    buf_add_char(out, ':');
    json_add_string(out, str_of(key));
    buf_add_char(out, ',');
    json_add_string(out, str_of(manifest->stamp_column));
    buf_printf(out, ":\"%s\"}", time);
}

const char *actions_statistics(const Manifest *manifest, const DataFile *file, Arena *arena)
{
    Buf text = {0};

    buf_printf(&text, "{\"numRecords\":%" PRId64, file->rows);
    add_bounds(&text, "minValues", manifest, file->least_key, file->first_synced);
    add_bounds(&text, "maxValues", manifest, file->greatest_key, file->last_synced);
    buf_add_text(&text, ",\"nullCount\":{");
    json_add_string(&text, str_of(manifest->key_column));
    buf_printf(&text, ":0}%s}", file->vector.id ? ",\"tightBounds\":false" : "");
    return keep_text(&text, arena);
}

static void write_commit_info(const Manifest *next, FileRef stored, Millis now, Buf *out)
{
    buf_printf(out,
               "{\"commitInfo\":{\"timestamp\":%" PRId64 ",\"operation\":\"%s\",\"operationParameters\":{},"
               "\"engineInfo\":\"sfmirror/" SFMIRROR_VERSION "\",\"txnId\":\"%s\","
               "\"sfmirror\":{\"manifest\":\"%s\",\"sha256\":\"%s\",\"size\":%" PRId64 "}}}\n",
               now, next->version == 0 ? "CREATE TABLE AS SELECT" : "MERGE", stored.id, stored.id, stored.sha256,
               stored.size);
}

static void write_protocol(const Manifest *next, Buf *out)
{
    Protocol protocol = actions_protocol(next);

    buf_printf(out, "{\"protocol\":{\"minReaderVersion\":%d,\"minWriterVersion\":%d", protocol.reader, protocol.writer);
    if (next->has_vectors)
        buf_add_text(out, ",\"readerFeatures\":[\"" VECTOR_FEATURE "\"],\"writerFeatures\":[\"" VECTOR_FEATURE "\"]");
    buf_add_text(out, "}}\n");
}

static void write_metadata(const Manifest *next, const char *schema, Buf *out)
{
    buf_add_text(out, "{\"metaData\":{\"id\":");
    json_add_string(out, str_of(next->table_id));
    buf_add_text(out, ",\"format\":{\"provider\":\"parquet\",\"options\":{}},\"schemaString\":");
    json_add_string(out, str_of(schema));
    buf_printf(out, ",\"partitionColumns\":[],\"configuration\":{%s},\"createdTime\":%" PRId64 "}}\n",
               next->has_vectors ? "\"" VECTOR_PROPERTY "\":\"true\"" : "", next->created_at);
}

/* What an add and a remove have in common. */
static void open_file_action(const char *action, const DataFile *file, Arena *arena, Buf *out)
{
    buf_printf(out, "{\"%s\":{\"path\":\"%s\",\"partitionValues\":{},\"size\":%" PRId64 ",\"dataChange\":true", action,
               file_path(FILE_DATA, file->data.id, arena), file->data.size);
    if (file->vector.id)
        buf_printf(out,
                   ",\"deletionVector\":{\"storageType\":\"u\",\"pathOrInlineDv\":\"%s\",\"offset\":%d,"
                   "\"sizeInBytes\":%" PRId64 ",\"cardinality\":%" PRId64 "}",
                   vector_encoded_id(file->vector, arena), VECTOR_OFFSET, vector_bitmap_size(file->vector),
                   file->marked);
}

/* The files of `manifest` that `other` lacks, or has with another vector. */
static size_t files_only_in(const Manifest *manifest, const Manifest *other, Arena *arena, const DataFile ***out)
{
    size_t count, other_count, found = 0;
    const DataFile *files = manifest_files(manifest, arena, &count);
    const DataFile *others = manifest_files(other, arena, &other_count);
    Map by_id = {0};

    for (size_t i = 0; i < other_count; i++)
        map_put(&by_id, str_of(others[i].data.id), (void *)&others[i]);
    *out = arena_calloc(arena, count, sizeof(DataFile *));
    for (size_t i = 0; i < count; i++) {
        const DataFile *same = map_get(&by_id, str_of(files[i].data.id));
        if (!same || !text_equal(same->vector.id, files[i].vector.id))
            (*out)[found++] = &files[i];
    }
    map_free(&by_id);
    return found;
}

void actions_write(const Manifest *old, const Manifest *next, FileRef stored, Millis now, Buf *out)
{
    Arena arena = {0};
    const char *schema = actions_schema(next, &arena);
    bool has_new_protocol = !old || old->has_vectors != next->has_vectors;
    const DataFile **files;

    write_commit_info(next, stored, now, out);
    if (has_new_protocol)
        write_protocol(next, out);
    if (has_new_protocol || !text_equal(schema, actions_schema(old, &arena)))
        write_metadata(next, schema, out);
    for (size_t i = 0, count = files_only_in(old, next, &arena, &files); i < count; i++) {
        open_file_action("remove", files[i], &arena, out);
        buf_printf(out, ",\"deletionTimestamp\":%" PRId64 ",\"extendedFileMetadata\":true}}\n", now);
    }
    for (size_t i = 0, count = files_only_in(next, old, &arena, &files); i < count; i++) {
        open_file_action("add", files[i], &arena, out);
        buf_printf(out, ",\"modificationTime\":%" PRId64 ",\"stats\":", files[i]->written_at);
        json_add_string(out, str_of(actions_statistics(next, files[i], &arena)));
        buf_add_text(out, "}}\n");
    }
    arena_free(&arena);
}

static bool read_manifest_ref(const Json *own, Arena *arena, FileRef *out)
{
    unsigned char bytes[UUID_BYTES];
    int64_t version;

    out->id = arena_strdup(arena, json_text(json_get(own, "manifest")));
    out->sha256 = arena_strdup(arena, json_text(json_get(own, "sha256")));
    return file_id_parse(str_of(out->id), bytes, &version) && out->sha256 &&
           json_int64(json_get(own, "size"), &out->size) && out->size > 0 && out->size <= MANIFEST_MOST_BYTES;
}

CommitAuthor actions_author(Str commit, Arena *arena, FileRef *manifest)
{
    Str rest = str_trim(commit), line;
    Err ignored;

    if (!str_split(&rest, '\n', &line) || line.len > LONGEST_COMMIT_INFO)
        return AUTHOR_FOREIGN;
    Json *action = json_parse(line, NULL, &ignored);
    const Json *info = json_get(action, "commitInfo");
    CommitAuthor author = AUTHOR_FOREIGN;

    if (read_manifest_ref(json_get(info, "sfmirror"), arena, manifest))
        author = AUTHOR_SFMIRROR;
    else if (info && json_count(action) == 1 && rest.len == 0 && !json_get(info, "sfmirror"))
        author = AUTHOR_BYSTANDER;
    json_free(action);
    return author;
}
