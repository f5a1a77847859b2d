#include "schema/mapping/heroku_mapping.h"

#include <stdlib.h>

#include "base/map.h"
#include "schema/describe.h"
#include "schema/name.h"

#define EXPORT_HINT "give the file that heroku connect:export writes"

enum {
    LISTS_LIMIT = 900 << 10, /* leaves room for the rest of a settings file */
    LONGEST_POLL_SECONDS = 365 * 24 * 3600,
};

typedef struct {
    Arena *arena;
    Buf objects, include, index;
    Map seen_objects;
    int64_t fastest_poll, slowest_poll; /* in seconds; 0 until a mapping says */
    const char **notes;
    size_t note_count, note_capacity;
} Reading;

static void note(Reading *reading, const char *sentence)
{
    reading->notes = (const char **)xgrow((void *)reading->notes, &reading->note_capacity, reading->note_count + 1,
                                          sizeof *reading->notes);
    reading->notes[reading->note_count++] = sentence;
}

static bool add_pattern(Reading *reading, Buf *list, const char *object, const char *field, Err *err)
{
    buf_printf(list, "%s%s.%s", list->len > 0 ? ", " : "", object, field);
    if (reading->objects.len + reading->include.len + reading->index.len <= LISTS_LIMIT)
        return true;
    err_record(err, ERR_INPUT, 0, "the names of the mapped fields take over %d KiB, too much for a settings file",
               LISTS_LIMIT >> 10);
    return err_hint(err, "split the mappings over two files, and two mirrors");
}

static bool is_absent(const Json *json)
{
    return !json || json_is_null(json);
}

/* Every table has these, and their indexes, whatever the mapping says. */
static bool is_built_in(const char *field)
{
    static const char *const names[] = {"Id", "IsDeleted", SYSTEM_STAMP_FIELD};

    return strlist_has((StrList){names, COUNT_OF(names)}, field);
}

/* Why a mapped field gets no values, or NULL. */
static const char *why_unmirrored(const char *field)
{
    if (describe_is_per_user_name(field))
        return "it differs from user to user";
    return strstr(field, "__r__") ? "it belongs to a related record; join that record's table instead" : NULL;
}

static bool read_fields(Reading *reading, const char *object, const Json *fields, Err *err)
{
    if (!json_is_object(fields))
        return err_set(err, ERR_INPUT, "config.fields must be an object, with a key for each field");
    if (!add_pattern(reading, &reading->include, object, SYSTEM_STAMP_FIELD, err))
        return false;
    json_each (field, fields) {
        if (!name_check_field(str_of(field->string), err))
            return false;

        const char *reason = why_unmirrored(field->string);
        if (reason)
            note(reading, arena_printf(reading->arena, "%s.%s is not mirrored: %s.", object, field->string, reason));
        else if (!is_built_in(field->string) && !add_pattern(reading, &reading->include, object, field->string, err))
            return false;
    }
    return true;
}

static bool read_indexes(Reading *reading, const char *object, const Json *indexes, Err *err)
{
    if (!is_absent(indexes) && !json_is_object(indexes))
        return err_set(err, ERR_INPUT, "config.indexes must be an object, with a key for each field");
    json_each (index, indexes) {
        const char *field = index->string;
        const Json *unique = json_get(index, "unique");

        if (!name_check_field(str_of(field), err))
            return false;
        if (!is_absent(unique) && !json_is_bool(unique))
            return err_set(err, ERR_INPUT, "config.indexes.%s.unique must be true or false", field);
        if (is_built_in(field) || why_unmirrored(field))
            continue;
        if (!add_pattern(reading, &reading->index, object, field, err))
            return false;
        if (json_is_true(unique))
            note(reading, arena_printf(reading->arena,
                                       "The index on %s.%s will not be unique in a new table. An adopted table keeps "
                                       "the one that it has.",
                                       object, field));
    }
    return true;
}

static bool read_access(Reading *reading, const char *object, const Json *access, Err *err)
{
    if (is_absent(access) || text_equal(json_text(access), "read_only"))
        return true;
    if (!text_equal(json_text(access), "read_write"))
        return err_set(err, ERR_INPUT, "config.access must be read_only or read_write");
    note(reading, arena_printf(reading->arena,
                               "%s is mapped read_write. It is mirrored, but writes to its table will not reach "
                               "Salesforce.",
                               object));
    return true;
}

static bool read_polling(Reading *reading, const Json *json, Err *err)
{
    int64_t seconds = 0;

    if (is_absent(json))
        return true;
    if (!json_int64(json, &seconds) || seconds < 1 || seconds > LONGEST_POLL_SECONDS)
        return err_set(err, ERR_INPUT, "config.sf_polling_seconds must be a whole number from 1 to %d",
                       LONGEST_POLL_SECONDS);
    if (reading->fastest_poll == 0 || seconds < reading->fastest_poll)
        reading->fastest_poll = seconds;
    if (seconds > reading->slowest_poll)
        reading->slowest_poll = seconds;
    return true;
}

static bool read_config(Reading *reading, const char *object, const Json *config, Err *err)
{
    if (!json_is_object(config))
        return err_set(err, ERR_INPUT, "config must be an object");
    return read_access(reading, object, json_get(config, "access"), err) &&
           read_fields(reading, object, json_get(config, "fields"), err) &&
           read_indexes(reading, object, json_get(config, "indexes"), err) &&
           read_polling(reading, json_get(config, "sf_polling_seconds"), err);
}

static bool read_mapping(Reading *reading, const Json *mapping, Err *err)
{
    const char *object = json_text(json_get(mapping, "object_name"));
    size_t number = reading->seen_objects.count + 1;

    if (!object)
        return err_set(err, ERR_INPUT, "mapping number %zu has no object_name", number);
    if (!name_check_object(str_of(object), err))
        return err_wrap(err, "mapping number %zu", number);

    Str key = name_folded(object, reading->arena);
    if (map_get(&reading->seen_objects, key))
        return err_set(err, ERR_INPUT, "%s is mapped twice", object);
    map_put(&reading->seen_objects, key, reading);
    buf_printf(&reading->objects, "%s%s", number > 1 ? ", " : "", object);
    return read_config(reading, object, json_get(mapping, "config"), err) || err_wrap(err, "the mapping of %s", object);
}

static bool read_mappings(Reading *reading, const Json *json, Err *err)
{
    const Json *mappings = json_get(json, "mappings"), *version = json_get(json, "version");
    int64_t number = 0;

    if (!json_is_array(mappings) || !json_first(mappings)) {
        err_record(err, ERR_INPUT, 0, "it has no list of mappings, or an empty one");
        return err_hint(err, EXPORT_HINT);
    }
    if (!is_absent(version) && !(json_int64(version, &number) && number == 1))
        note(reading, "The file's version is not 1, the one that sfmirror knows. Compare the settings with it.");
    json_each (mapping, mappings) {
        if (!read_mapping(reading, mapping, err))
            return false;
    }
    if (reading->slowest_poll != reading->fastest_poll)
        note(reading, "The mappings poll at different intervals. poll_every is the shortest, for every polled object.");
    return true;
}

static HerokuMapping result_of(Reading *reading, const Json *json)
{
    Arena *arena = reading->arena;
    const char **notes = (const char **)arena_calloc(arena, reading->note_count, sizeof *notes);
    char org_id[ID_SIZE];
    bool has_org = id_normalize(str_of(json_text(json_get(json_get(json, "connection"), "organization_id"))), org_id);

    for (size_t i = 0; i < reading->note_count; i++)
        notes[i] = reading->notes[i];
    return (HerokuMapping){
        .objects = arena_text(arena, buf_str(&reading->objects)),
        .include = arena_text(arena, buf_str(&reading->include)),
        .index = arena_text(arena, buf_str(&reading->index)),
        .poll_every = reading->fastest_poll ? arena_printf(arena, "%llds", (long long)reading->fastest_poll) : NULL,
        .org_id = has_org ? arena_strdup(arena, org_id) : NULL,
        .left_behind = {notes, reading->note_count},
    };
}

static size_t line_at(Str text, size_t offset)
{
    size_t line = 1;

    for (size_t i = 0; i < offset && i < text.len; i++)
        line += text.data[i] == '\n';
    return line;
}

bool heroku_mapping_parse(Str text, Arena *arena, HerokuMapping *out, Err *err)
{
    Reading reading = {.arena = arena};
    size_t fault = 0;
    Json *json = json_parse(text, &fault, err);

    if (!json) {
        err_record_context(err, "line %zu", line_at(text, fault));
        return err_hint(err, EXPORT_HINT);
    }

    bool ok = read_mappings(&reading, json, err);
    if (ok)
        *out = result_of(&reading, json);
    json_free(json);
    buf_free(&reading.objects);
    buf_free(&reading.include);
    buf_free(&reading.index);
    map_free(&reading.seen_objects);
    free((void *)reading.notes);
    return ok;
}
