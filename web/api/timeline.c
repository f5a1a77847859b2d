#include "web/api/timeline.h"

#include "base/text/text.h"
#include "schema/name.h"
#include "sinks/portable_sql.h"
#include "state/history/record.h"
#include "state/history/versions.h"
#include "web/api/reading.h"

enum { VERSIONS_A_PAGE = 50, RECENT_VERSIONS = 10, LONGEST_VALUE = 2000 };

typedef struct {
    Reading *reading;
    Arena *arena;
    Table *layout; /* NULL if the object has no versions table */
    bool is_on;
    Map user_names; /* by id, where users are mirrored */
} Timeline;

/* A table that is no longer kept up lacks the fields that came later. */
static bool lay_out(Timeline *timeline, const Table *table, const char *name, Err *err)
{
    TableFacts facts;
    if (!sink_inspect(timeline->reading->sink, name, NULL, timeline->arena, &facts, err))
        return false;
    if (facts.columns.count == 0)
        return true;
    Table *layout = timeline->layout = versions_layout(table, name, facts.columns);
    for (size_t i = FIRST_FIELD_COLUMN; i < versions_fields_end(layout); i++)
        if (!strlist_has(facts.columns, layout->columns[i].name))
            layout->columns[i].state = COLUMN_STALE;
    return true;
}

static bool timeline_open(Timeline *timeline, Reading *reading, Err *err)
{
    *timeline = (Timeline){.reading = reading, .arena = &reading->request->arena};
    const ObjectRecord *object = reading_named_object(reading, err);
    StoredHistory *histories;
    size_t count;
    if (!object || !histories_load(reading->sink, timeline->arena, &histories, &count, err))
        return false;
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        HistoryRecord *record = &histories[i].record;
        if (strcmp(histories[i].object, object->table->object) == 0 && record->table_name) {
            timeline->is_on = record->is_on;
            ok = lay_out(timeline, object->table, record->table_name, err);
        }
        history_record_free(record);
    }
    return ok;
}

static void timeline_close(Timeline *timeline)
{
    table_free(timeline->layout);
    map_free(&timeline->user_names);
}

static bool find_user_name(Timeline *timeline, const Table *users, size_t column, Str id, Err *err)
{
    Fetch fetch = {.table = users, .columns = &column, .column_count = 1, .ids = &id, .id_count = 1};
    if (!sink_fetch(timeline->reading->sink, &fetch, timeline->arena, err))
        return false;
    bool is_named = fetch.rows[0] && fetch.rows[0][column].kind == VALUE_SET;
    map_put(&timeline->user_names, id, arena_text(timeline->arena, is_named ? value_str(fetch.rows[0][column]) : id));
    return true;
}

/* Names are a courtesy: a role that may not read the table of users still gets their ids. */
static void find_user_names(Timeline *timeline, FoundVersions versions)
{
    const ObjectRecord *users;
    Err ignored;
    if (!reading_find_object(timeline->reading, "User", &users, &ignored) || !users)
        return;
    size_t column = table_find(users->table, "Name");
    for (size_t i = 0; column != NO_COLUMN && i < versions.count; i++) {
        Str id = value_str(versions.items[i][COLUMN_COMMIT_USER]);
        if (id.len > 0 && !map_get(&timeline->user_names, id) &&
            !find_user_name(timeline, users->table, column, id, &ignored))
            return;
    }
}

static void put_value(Timeline *timeline, Json *out, const char *key, const Value *version, size_t column)
{
    if (!version || version[column].kind != VALUE_SET) {
        json_put_null(out, key);
    } else if (timeline->layout->columns[column].field.type == TYPE_BOOL &&
               timeline->layout->columns[column].sql_type != SQL_TEXT) {
        json_put_text(out, key, value_is_true(version[column]) ? "true" : "false");
    } else {
        Str text = value_str(version[column]);
        bool is_cut = text.len > LONGEST_VALUE;
        size_t length = is_cut ? utf8_valid_length((Str){text.data, LONGEST_VALUE}) : text.len;
        json_put_text(out, key, arena_printf(timeline->arena, "%.*s%s", (int)length, text.data, is_cut ? "…" : ""));
    }
}

static void put_version(Timeline *timeline, Json *out, const Value *version)
{
    const Table *layout = timeline->layout;
    assert(layout);
    size_t name = table_find(layout, "Name");
    Str user = value_str(version[COLUMN_COMMIT_USER]);
    put_value(timeline, out, "id", version, COLUMN_ID);
    put_value(timeline, out, "name", name == NO_COLUMN ? NULL : version, name);
    json_put_int(out, "version", cell_number(arena_text(timeline->arena, value_str(version[layout->version_column]))));
    json_put_time(out, "valid_from", value_time(version[versions_column(layout, VERSION_VALID_FROM)]));
    put_value(timeline, out, "change", version, versions_column(layout, VERSION_CHANGE));
    put_value(timeline, out, "changed", version, versions_column(layout, VERSION_CHANGED));
    put_value(timeline, out, "user", version, COLUMN_COMMIT_USER);
    json_put_text(out, "user_name", user.len > 0 ? map_get(&timeline->user_names, user) : NULL);
}

static bool is_listed(Value names, const char *name)
{
    Str rest = value_str(names), piece;
    while (str_split(&rest, ',', &piece))
        if (str_is(piece, name))
            return true;
    return false;
}

/* The fields that the version says have changed; or, with none `before` it, all that have a value. */
static void put_fields(Timeline *timeline, Json *list, const Value *version, const Value *before)
{
    const Table *layout = timeline->layout;
    Value changed = version[versions_column(layout, VERSION_CHANGED)];
    for (size_t i = FIRST_FIELD_COLUMN; i < versions_fields_end(layout); i++) {
        const Field *field = &layout->columns[i].field;
        if (column_is_retired(&layout->columns[i]) ||
            !(before ? is_listed(changed, field->name) : version[i].kind == VALUE_SET))
            continue;
        Json *out = json_put_object(list, NULL);
        json_put_text(out, "field", field->name);
        json_put_text(out, "label", field->label);
        put_value(timeline, out, "before", before, i);
        put_value(timeline, out, "after", version, i);
    }
}

static Json *history_document(Timeline *timeline, Err *err)
{
    FoundVersions recent = {0};
    if (timeline->layout && request_parameter(timeline->reading->request, "recent") &&
        !versions_newest(timeline->reading->sink, timeline->layout, RECENT_VERSIONS, timeline->arena, &recent, err))
        return NULL;
    find_user_names(timeline, recent);
    Json *out = json_document_new();
    json_put_text(out, "table_name", timeline->layout ? timeline->layout->name : NULL);
    json_put_bool(out, "is_on", timeline->is_on);
    Json *list = json_put_array(out, "recent");
    for (size_t i = 0; i < recent.count; i++)
        put_version(timeline, json_put_object(list, NULL), recent.items[i]);
    return out;
}

static Json *timeline_document(Timeline *timeline, Err *err)
{
    Request *request = timeline->reading->request;
    const char *page = request_parameter(request, "before");
    int64_t before = INT64_MAX;
    char id[ID_SIZE];
    if (!timeline->layout)
        return request_refuse(request, HTTP_NOT_FOUND, "no_history", "no history is kept of %.80s", request->name);
    if (!id_normalize(str_of(request_parameter(request, "id")), id))
        return request_refuse(request, HTTP_BAD_REQUEST, "input", "a record's id has 15 or 18 letters and digits");
    if (page && !str_to_int64(str_of(page), &before))
        return request_refuse(request, HTTP_BAD_REQUEST, "input", "before must be a version's number");

    /* One more than a page is read, for the last to be compared with. */
    FoundVersions versions;
    if (!versions_of_record(timeline->reading->sink, timeline->layout, id, before, VERSIONS_A_PAGE + 1, timeline->arena,
                            &versions, err))
        return NULL;
    find_user_names(timeline, versions);
    Json *out = json_document_new();
    json_put_bool(out, "is_on", timeline->is_on);
    json_put_bool(out, "more", versions.count > VERSIONS_A_PAGE);
    Json *list = json_put_array(out, "versions");
    for (size_t i = 0; i < versions.count && i < VERSIONS_A_PAGE; i++) {
        const Value *earlier = i + 1 < versions.count ? versions.items[i + 1] : NULL;
        Json *item = json_put_object(list, NULL);
        put_version(timeline, item, versions.items[i]);
        json_put_bool(item, "is_first", !earlier);
        put_fields(timeline, json_put_array(item, "fields"), versions.items[i], earlier);
    }
    return out;
}

static Json *read_history(Reading *reading, Err *err)
{
    Timeline timeline;
    Json *out = timeline_open(&timeline, reading, err) ? history_document(&timeline, err) : NULL;
    timeline_close(&timeline);
    return out;
}

static Json *read_timeline(Reading *reading, Err *err)
{
    Timeline timeline;
    Json *out = timeline_open(&timeline, reading, err) ? timeline_document(&timeline, err) : NULL;
    timeline_close(&timeline);
    return out;
}

Json *api_history(Request *request, Err *err)
{
    return reading_run(request, read_history, err);
}

Json *api_timeline(Request *request, Err *err)
{
    return reading_run(request, read_timeline, err);
}
