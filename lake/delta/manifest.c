/* The manifest as JSON. */
#include "lake/delta/manifest.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/json/json.h"
#include "base/text/codec.h"
#include "lake/delta/names.h"
#include "lake/store/store.h"

enum { FORMAT = 1, SUM_DIGITS = 16 };

static void write_text(Buf *out, const char *key, const char *text)
{
    if (!text)
        return;
    buf_printf(out, ",\"%s\":", key);
    json_add_string(out, str_of(text));
}

static void write_number(Buf *out, const char *key, int64_t number)
{
    buf_printf(out, ",\"%s\":%" PRId64, key, number);
}

static void write_ref(Buf *out, const char *key, FileRef ref)
{
    if (ref.id)
        buf_printf(out, ",\"%s\":{\"id\":\"%s\",\"sha256\":\"%s\",\"size\":%" PRId64 "}", key, ref.id, ref.sha256,
                   ref.size);
}

static void write_file(Buf *out, const DataFile *file)
{
    buf_printf(out, "{\"rows\":%" PRId64, file->rows);
    write_number(out, "marked", file->marked);
    write_ref(out, "data", file->data);
    write_ref(out, "row_list", file->row_list);
    write_ref(out, "vector", file->vector);
    write_number(out, "written_at", file->written_at);
    write_text(out, "least_key", file->least_key);
    write_text(out, "greatest_key", file->greatest_key);
    write_number(out, "first_synced", file->first_synced);
    write_number(out, "last_synced", file->last_synced);
    buf_add_char(out, '}');
}

static void write_ranges(Buf *out, const Manifest *manifest)
{
    buf_add_text(out, ",\n\"ranges\":[");
    for (size_t i = 0; i < manifest->range_count; i++) {
        const KeyRange *range = &manifest->ranges[i];

        buf_printf(out, "%s\n{\"digest\":\"%016" PRIx64 "\"", i ? "," : "", range->digest.sum);
        write_number(out, "rows", range->digest.rows);
        write_text(out, "from", range->from);
        buf_add_text(out, ",\"files\":[");
        for (size_t f = 0; f < range->file_count; f++) {
            buf_add_text(out, f ? "," : "");
            write_file(out, &range->files[f]);
        }
        buf_add_text(out, "]}");
    }
    buf_add_char(out, ']');
}

static void write_columns(Buf *out, const Manifest *manifest)
{
    Arena arena = {0};

    buf_add_text(out, ",\n\"columns\":[");
    for (size_t i = 0; i < manifest->column_count; i++) {
        buf_printf(out, "%s{\"type\":\"%s\"", i ? "," : "", delta_type_name(manifest->columns[i].type, &arena));
        write_text(out, "name", manifest->columns[i].name);
        write_text(out, "origin", manifest->columns[i].origin);
        buf_add_char(out, '}');
    }
    buf_add_char(out, ']');
    arena_free(&arena);
}

void manifest_write(const Manifest *manifest, Buf *out)
{
    buf_printf(out, "{\"format\":%d,\"deletion_vectors\":%s", FORMAT, manifest->has_vectors ? "true" : "false");
    write_number(out, "version", manifest->version);
    write_text(out, "mirror", manifest->mirror);
    write_text(out, "table_id", manifest->table_id);
    write_number(out, "created_at", manifest->created_at);
    write_text(out, "key", manifest->key_column);
    write_text(out, "stamp", manifest->stamp_column);
    write_number(out, "purge_below", manifest->purge_below);
    if (manifest->erased_at != TIME_NONE)
        write_number(out, "erased_at", manifest->erased_at);
    write_columns(out, manifest);
    write_ranges(out, manifest);
    buf_add_text(out, "}\n");
}

/* Reading goes on past a fault, and remembers the first. */
typedef struct {
    Arena *arena;
    const char *fault; /* the member at fault */
} Reader;

static void require(Reader *reader, bool holds, const char *key)
{
    if (!holds && !reader->fault)
        reader->fault = key;
}

static const char *read_text(Reader *reader, const Json *object, const char *key)
{
    const char *text = json_text(json_get(object, key));

    require(reader, text != NULL, key);
    return arena_strdup(reader->arena, text ? text : "");
}

static int64_t read_number(Reader *reader, const Json *object, const char *key, int64_t most)
{
    int64_t number = 0;
    bool fits = json_int64(json_get(object, key), &number) && number >= 0 && number <= most;

    require(reader, fits, key);
    return fits ? number : 0;
}

static Millis read_time(Reader *reader, const Json *object, const char *key)
{
    Millis time = 0;

    require(reader, json_int64(json_get(object, key), &time) && time_in_range(time), key);
    return time;
}

static const char *read_hex(Reader *reader, const Json *object, const char *key, size_t digits)
{
    const char *text = read_text(reader, object, key);

    require(reader, strlen(text) == digits && strspn(text, "0123456789abcdef") == digits, key);
    return text;
}

/* Room for the items of an array. */
static void *read_array(Reader *reader, const Json *object, const char *key, size_t item_size)
{
    require(reader, json_is_array(json_get(object, key)), key);
    return arena_calloc(reader->arena, json_count(json_get(object, key)), item_size);
}

static FileRef read_ref(Reader *reader, const Json *json)
{
    FileRef ref = {0};
    unsigned char bytes[UUID_BYTES];
    int64_t version;

    if (!json)
        return ref;
    ref.id = read_text(reader, json, "id");
    require(reader, file_id_parse(str_of(ref.id), bytes, &version), "id");
    ref.sha256 = read_hex(reader, json, "sha256", SHA256_HEX_SIZE - 1);
    ref.size = read_number(reader, json, "size", MOST_FILE_BYTES);
    return ref;
}

static DataFile read_file(Reader *reader, const Json *json)
{
    DataFile file = {
        .data = read_ref(reader, json_get(json, "data")),
        .row_list = read_ref(reader, json_get(json, "row_list")),
        .vector = read_ref(reader, json_get(json, "vector")),
        .rows = read_number(reader, json, "rows", MOST_FILE_ROWS),
        .marked = read_number(reader, json, "marked", MOST_FILE_ROWS),
        .written_at = read_time(reader, json, "written_at"),
        .least_key = read_text(reader, json, "least_key"),
        .greatest_key = read_text(reader, json, "greatest_key"),
        .first_synced = read_time(reader, json, "first_synced"),
        .last_synced = read_time(reader, json, "last_synced"),
    };

    require(reader, file.data.id != NULL, "data");
    require(reader, file.marked < file.rows && (file.marked > 0) == (file.vector.id != NULL), "marked");
    require(reader, !file.row_list.id || file.row_list.size == file.rows * (int64_t)sizeof(uint64_t), "row_list");
    return file;
}

static KeyRange read_range(Reader *reader, const Json *json, size_t place)
{
    DataFile *files = read_array(reader, json, "files", sizeof *files);
    KeyRange range = {.from = place > 0 ? read_text(reader, json, "from") : NULL, .files = files};
    int64_t live = 0;

    range.digest.sum = strtoull(read_hex(reader, json, "digest", SUM_DIGITS), NULL, 16);
    range.digest.rows = read_number(reader, json, "rows", MOST_FILE_ROWS);
    json_each (item, json_get(json, "files")) {
        files[range.file_count] = read_file(reader, item);
        live += files[range.file_count].rows - files[range.file_count].marked;
        range.file_count++;
    }
    require(reader, live > 0 && live == range.digest.rows, "rows");
    return range;
}

static void read_lists(Reader *reader, const Json *json, Manifest *out)
{
    DeltaColumn *columns = read_array(reader, json, "columns", sizeof *columns);
    KeyRange *ranges = read_array(reader, json, "ranges", sizeof *ranges);

    json_each (item, json_get(json, "columns")) {
        DeltaColumn *column = &columns[out->column_count++];

        column->name = read_text(reader, item, "name");
        column->origin = read_text(reader, item, "origin");
        require(reader, delta_type_parse(read_text(reader, item, "type"), &column->type), "type");
    }
    json_each (item, json_get(json, "ranges")) {
        ranges[out->range_count] = read_range(reader, item, out->range_count);
        out->range_count++;
    }
    out->columns = columns;
    out->ranges = ranges;
}

static bool read_manifest(const Json *json, Arena *arena, Manifest *out, Err *err)
{
    Reader reader = {arena, NULL};
    int64_t format = read_number(&reader, json, "format", INT64_MAX);

    if (format > FORMAT) {
        err_record(err, ERR_TARGET, LAKE_BAD_TABLE, "a newer sfmirror wrote the manifest");
        return err_hint(err, "upgrade sfmirror");
    }
    *out = (Manifest){
        .version = read_number(&reader, json, "version", HIGHEST_VERSION),
        .mirror = read_text(&reader, json, "mirror"),
        .table_id = read_text(&reader, json, "table_id"),
        .created_at = read_time(&reader, json, "created_at"),
        .has_vectors = json_is_true(json_get(json, "deletion_vectors")),
        .key_column = read_text(&reader, json, "key"),
        .stamp_column = read_text(&reader, json, "stamp"),
        .erased_at = json_get(json, "erased_at") ? read_time(&reader, json, "erased_at") : TIME_NONE,
    };
    out->purge_below = read_number(&reader, json, "purge_below", out->version);
    read_lists(&reader, json, out);
    return !reader.fault || lake_fail(err, LAKE_BAD_TABLE, "the manifest has a bad \"%s\"", reader.fault);
}

bool manifest_parse(Str text, Arena *arena, Manifest *out, Err *err)
{
    if (text.len > MANIFEST_MOST_BYTES)
        return lake_fail(err, LAKE_BAD_TABLE, "the manifest is larger than %d bytes", MANIFEST_MOST_BYTES);
    Json *json = json_parse(text, NULL, err);
    bool ok = json ? read_manifest(json, arena, out, err) : lake_fail(err, LAKE_BAD_TABLE, "the manifest is not JSON");

    json_free(json);
    return ok;
}

const DataFile *manifest_files(const Manifest *manifest, Arena *arena, size_t *count)
{
    size_t total = 0;

    for (size_t i = 0; manifest && i < manifest->range_count; i++)
        total += manifest->ranges[i].file_count;
    DataFile *files = arena_calloc(arena, total, sizeof *files);
    *count = 0;
    for (size_t i = 0; manifest && i < manifest->range_count; i++)
        for (size_t f = 0; f < manifest->ranges[i].file_count; f++)
            files[(*count)++] = manifest->ranges[i].files[f];
    return files;
}

int64_t manifest_rows(const Manifest *manifest)
{
    int64_t rows = 0;

    for (size_t i = 0; i < manifest->range_count; i++)
        rows += manifest->ranges[i].digest.rows;
    return rows;
}

const DeltaColumn *manifest_column(const Manifest *manifest, const char *name)
{
    for (size_t i = 0; i < manifest->column_count; i++)
        if (text_equal(manifest->columns[i].name, name))
            return &manifest->columns[i];
    return NULL;
}
