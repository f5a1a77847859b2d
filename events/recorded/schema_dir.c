/* Loads a folder of Avro schemas and describes. */
#include "events/recorded/schema_dir.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/json/scan.h"
#include "base/map.h"
#include "base/text/text.h"
#include "events/header.h"
#include "events/recorded/refusal.h"

enum { FILE_MAX_BYTES = 64 << 20, SCHEMA_ID_LENGTH = 22 };

typedef struct {
    AvroSchema *schema;
    const char *stated_id; /* may be NULL */
    const char *stem;      /* the file's name without its extension */
} SchemaFile;

struct SchemaDir {
    Arena arena;
    SchemaFile *files;
    size_t file_count, file_capacity;
    Map by_fingerprint;
    Describe **describes;
    size_t describe_count, describe_capacity;
};

static bool has_extension(const char *file_name, const char *extension)
{
    const char *dot = strrchr(file_name, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static bool add_schema(SchemaDir *dir, Str text, const char *stated_id, const char *file_name, Err *err)
{
    AvroSchema *schema = avro_schema_parse(text, err);
    if (!schema)
        return false;
    dir->files = xgrow(dir->files, &dir->file_capacity, dir->file_count + 1, sizeof *dir->files);
    dir->files[dir->file_count++] = (SchemaFile){
        .schema = schema,
        .stated_id = arena_strdup(&dir->arena, stated_id),
        .stem = arena_text(&dir->arena, (Str){file_name, strlen(file_name) - strlen(".avsc")}),
    };
    Str id = str_of(avro_schema_id(schema));
    if (!map_get(&dir->by_fingerprint, id))
        map_put(&dir->by_fingerprint, id, schema);
    return true;
}

static bool add_describe(SchemaDir *dir, const Json *json, Err *err)
{
    Describe *describe = describe_parse(json, err);
    if (!describe)
        return false;
    for (size_t i = 0; i < dir->describe_count; i++) {
        Describe *other = dir->describes[i];
        if (strcasecmp(other->name, describe->name) == 0) {
            bool better = describe->field_count > other->field_count;
            dir->describes[i] = better ? describe : other;
            describe_free(better ? other : describe);
            return true;
        }
    }
    dir->describes = xgrow(dir->describes, &dir->describe_capacity, dir->describe_count + 1, sizeof(Describe *));
    dir->describes[dir->describe_count++] = describe;
    return true;
}

static bool has_header_field(const Json *record)
{
    json_each (field, json_get(record, "fields")) {
        if (text_equal(json_text(json_get(field, "name")), HEADER_KEY))
            return true;
    }
    return false;
}

static const char *text_under(const Json *json, const char *key, const char *other_key)
{
    const char *text = json_text(json_get(json, key));
    return text ? text : json_text(json_get(json, other_key));
}

static bool add_document(SchemaDir *dir, const Json *json, Str text, const char *file_name, Err *err)
{
    /* The schema of a platform event is a record too. */
    if (text_equal(json_text(json_get(json, "type")), "record") && json_is_array(json_get(json, "fields")))
        return !has_header_field(json) || add_schema(dir, text, json_text(json_get(json, "uuid")), file_name, err);
    const char *inner = text_under(json, "schemaJson", "schema_json");
    if (inner && strstr(inner, HEADER_KEY))
        return add_schema(dir, str_of(inner), text_under(json, "schemaId", "schema_id"), file_name, err);
    if (describe_recognize(json))
        return add_describe(dir, json, err);
    return !has_extension(file_name, ".avsc") || add_schema(dir, text, NULL, file_name, err);
}

/* Recorded events are often kept beside their schemas, under the same extension. */
static bool is_several_values(Str text)
{
    JsonScan scan = {0};
    text = str_trim(text);
    return text_starts_like_json(text) && json_scan(&scan, text) == JSON_SCAN_DONE &&
           text_starts_like_json((Str){text.data + scan.length, text.len - scan.length});
}

static bool load_file(SchemaDir *dir, const char *path, const char *name, Err *err)
{
    Buf text = {0};
    bool ok = text_read_file(path, FILE_MAX_BYTES, ERR_INPUT, &text, err);
    if (ok) {
        Json *json = json_parse(buf_str(&text), NULL, err);
        ok = json ? add_document(dir, json, buf_str(&text), name, err)
                  : has_extension(name, ".json") && is_several_values(buf_str(&text));
        if (!ok)
            err_record_context(err, "%s", path);
        json_free(json);
    }
    buf_free(&text);
    return ok;
}

/* The folders above the one being read, by which a link that leads back up is noticed. */
typedef struct Ancestor {
    const struct Ancestor *parent;
    struct stat status;
} Ancestor;

static bool load_folder(SchemaDir *dir, const char *path, const Ancestor *ancestors, Err *err);

static bool load_entry(SchemaDir *dir, const char *folder, const char *name, const Ancestor *ancestors, Err *err)
{
    const char *path = arena_printf(&dir->arena, "%s/%s", folder, name);
    Ancestor self = {.parent = ancestors};
    if (stat(path, &self.status) == 0 && S_ISDIR(self.status.st_mode)) {
        for (const Ancestor *above = ancestors; above; above = above->parent) {
            if (above->status.st_dev == self.status.st_dev && above->status.st_ino == self.status.st_ino)
                return true;
        }
        return load_folder(dir, path, &self, err);
    }
    bool wanted = has_extension(name, ".avsc") || has_extension(name, ".json");
    return !wanted || load_file(dir, path, name, err);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool load_folder(SchemaDir *dir, const char *path, const Ancestor *ancestors, Err *err)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, alphasort);
    if (count < 0) {
        err_record(err, ERR_USAGE, 0, "cannot read the folder %s: %s", path, strerror(errno));
        return err_hint(err, "--schemas takes a folder of .avsc files and describes");
    }
    bool ok = true;
    for (int i = 0; i < count; i++) {
        ok = ok && load_entry(dir, path, entries[i]->d_name, ancestors, err);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

SchemaDir *schema_dir_load(const char *path, Err *err)
{
    SchemaDir *dir = xcalloc(1, sizeof *dir);
    if (load_folder(dir, path, NULL, err))
        return dir;
    schema_dir_free(dir);
    return NULL;
}

void schema_dir_free(SchemaDir *dir)
{
    if (!dir)
        return;
    for (size_t i = 0; i < dir->file_count; i++)
        avro_schema_free(dir->files[i].schema);
    for (size_t i = 0; i < dir->describe_count; i++)
        describe_free(dir->describes[i]);
    free(dir->files);
    free(dir->describes);
    map_free(&dir->by_fingerprint);
    arena_free(&dir->arena);
    free(dir);
}

/* A short id must be the whole name, or it would match by chance; the wrong schema often decodes without a fault. */
static bool name_has_id(const char *stem, const char *id)
{
    return strlen(id) >= SCHEMA_ID_LENGTH ? strstr(stem, id) != NULL : strcmp(stem, id) == 0;
}

const AvroSchema *schema_dir_find(const SchemaDir *dir, const char *schema_id)
{
    if (!dir || !schema_id)
        return NULL;
    const AvroSchema *schema = map_get(&dir->by_fingerprint, str_of(schema_id));
    for (size_t i = 0; i < dir->file_count && !schema; i++) {
        if (text_equal(dir->files[i].stated_id, schema_id) || name_has_id(dir->files[i].stem, schema_id))
            schema = dir->files[i].schema;
    }
    return schema;
}

const Describe *const *schema_dir_describes(const SchemaDir *dir, size_t *count)
{
    *count = dir ? dir->describe_count : 0;
    return dir ? (const Describe *const *)dir->describes : NULL;
}
