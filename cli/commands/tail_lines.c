/* Decodes an event, leaves out what the settings exclude, and gives each field its type, so that `apply` stores from
 * the line what `follow` would store from the event. */
#include "cli/commands/tail_lines.h"

#include <stdlib.h>
#include <strings.h>

#include "base/log.h"
#include "base/map.h"
#include "engine/startup/object_choice.h"
#include "events/json/print.h"
#include "salesforce/catalog.h"
#include "schema/joined.h"
#include "schema/privacy/hashing.h"
#include "schema/projection.h"

/* An object as it was described when an event schema was first seen. */
typedef struct Shape {
    struct Shape *next;
    Describe *describe; /* NULL if the org would not give it */
    Map fields;         /* by name */
} Shape;

struct TailLines {
    const Settings *settings;
    FieldFilter filter;
    OrgClient *client;

    Arena lasting; /* the shapes and their keys */
    Shape *shapes;
    Map shapes_by_key;

    /* For the event in hand. */
    Arena arena;
    ChangeField *kept;
    size_t kept_count, kept_capacity;
};

TailLines *tail_lines_new(const Settings *settings, OrgClient *client)
{
    TailLines *lines = xmalloc(sizeof *lines);
    *lines = (TailLines){.settings = settings, .filter = settings_filter(settings), .client = client};
    return lines;
}

void tail_lines_free(TailLines *lines)
{
    for (Shape *shape = lines->shapes; shape; shape = shape->next) {
        if (shape->describe)
            describe_free(shape->describe);
        map_free(&shape->fields);
    }
    map_free(&lines->shapes_by_key);
    arena_free(&lines->lasting);
    arena_free(&lines->arena);
    free(lines->kept);
    free(lines);
}

static const Shape *find_shape(TailLines *lines, const Change *change, Err *err)
{
    const char *key = arena_printf(&lines->arena, "%s %s", change->object, change->schema_id ? change->schema_id : "");
    Shape *shape = map_get(&lines->shapes_by_key, str_of(key));
    if (shape)
        return shape;

    Describe *describe = org_describe(lines->client, change->object, false, err);
    if (!describe) {
        if (!err_is(err, ERR_ORG, ORG_BAD_OBJECT) && !err_is(err, ERR_ORG, ORG_LASTING))
            return NULL;
        err_record_context(err, "printing the events of %s without their types", change->object);
        log_err(LOG_WARN, err);
    }

    shape = arena_alloc(&lines->lasting, sizeof *shape);
    *shape = (Shape){.next = lines->shapes, .describe = describe};
    for (size_t i = 0; describe && i < describe->field_count; i++)
        map_put(&shape->fields, str_of(describe->fields[i].name), &describe->fields[i]);
    lines->shapes = shape;
    map_put(&lines->shapes_by_key, str_of(arena_strdup(&lines->lasting, key)), shape);
    return shape;
}

static void keep(TailLines *lines, ChangeField field)
{
    lines->kept = xgrow(lines->kept, &lines->kept_capacity, lines->kept_count + 1, sizeof field);
    lines->kept[lines->kept_count++] = field;
}

/* A date or time that does not fit its type stays as it came, and untyped. */
static ChangeField with_type(ChangeField field, FieldType type, Arena *arena)
{
    if (type_is_temporal(type) && field.value.kind != RAW_NULL) {
        Value value = field.value.kind == RAW_DIFF ? (Value){0} : value_convert(type, field.value, arena);
        if (value.kind == VALUE_SET)
            field.value = (Raw){RAW_TEXT, value_str(value)};
        else if (value.kind == VALUE_NULL)
            field.value = (Raw){RAW_NULL, str_of(NULL)};
        else
            return field;
    }
    field.type = type;
    return field;
}

/* With no describe of its own, `apply` could not tell a cleared compound from a field. False if it is no compound. */
static bool keep_cleared_parts(TailLines *lines, const Projection *projection, const Describe *describe,
                               const ChangeField *cleared)
{
    bool is_compound = false;
    for (size_t i = 0; i < describe->field_count; i++) {
        const Field *part = &describe->fields[i];
        if (!part->compound || strcasecmp(part->compound, cleared->path) != 0)
            continue;
        is_compound = true;
        if (projection_keeps(projection, part->name, part->compound))
            keep(lines, (ChangeField){part->name, part->type, false, cleared->value});
    }
    return is_compound;
}

static void keep_if_allowed(TailLines *lines, const Projection *projection, const Shape *shape, ChangeField field)
{
    const char *name = field.path, *compound = NULL, *dot = strchr(field.path, '.');
    if (dot) {
        compound = arena_text(&lines->arena, (Str){field.path, (size_t)(dot - field.path)});
        name = name_flatten(str_of(compound), str_of(dot + 1), &lines->arena);
    }

    const Field *described = shape ? map_get(&shape->fields, str_of(name)) : NULL;
    if (described) {
        compound = compound ? compound : described->compound;
        if (field.type == TYPE_UNKNOWN)
            field = with_type(field, described->type, &lines->arena);
    } else if (shape && shape->describe && field.value.kind == RAW_NULL &&
               keep_cleared_parts(lines, projection, shape->describe, &field)) {
        return;
    }
    if (!projection_keeps(projection, name, compound) ||
        (described && field.value.kind != RAW_NULL && joined_excluded_part(&lines->filter, shape->describe, name)))
        return;

    Field known = described ? *described : (Field){.name = name, .compound = compound, .type = field.type};
    if (hashing_covers(&lines->filter, projection->object, &known)) {
        projection_hash(projection, &known, &field.value, &lines->arena);
        field.type = TYPE_TEXT;
        field.is_hash = true;
    }
    keep(lines, field);
}

static bool lacks_types(const Change *change)
{
    for (size_t i = 0; i < change->field_count; i++)
        if (change->fields[i].type == TYPE_UNKNOWN)
            return true;
    return false;
}

static bool prepare_fields(TailLines *lines, Change *change, Err *err)
{
    const Shape *shape = NULL;
    if (lacks_types(change) || (lines->filter.hash.count > 0 && change->field_count > 0)) {
        shape = find_shape(lines, change, err);
        if (!shape)
            return false;
    }

    Projection projection = {.filter = &lines->filter, .object = change->object};
    lines->kept_count = 0;
    for (size_t i = 0; i < change->field_count; i++)
        keep_if_allowed(lines, &projection, shape, change->fields[i]);
    change->fields = lines->kept;
    change->field_count = lines->kept_count;
    return true;
}

/* A gap tells whoever reads the line which records to fetch from the org. False if not even that is known. */
static bool turn_into_gap(Change *change, const Event *event, const Err *fault)
{
    bool has_header = change->object && change->transaction_key && (change->id_count > 0 || change->whole_object);
    log_warn("cannot decode the event at replay id %s, so it is %s: %s", event->replay_id ? event->replay_id : "(none)",
             has_header ? "printed as a gap" : "left out", fault->message);
    change->type = change->whole_object ? CHANGE_GAP_OVERFLOW : CHANGE_GAP_UPDATE;
    change->field_count = 0;
    change->lists_empty_fields = false;
    return has_header;
}

bool tail_lines_add(TailLines *lines, const Event *event, Buf *out, Err *err)
{
    EngineOptions chosen = {.objects = lines->settings->objects, .exclude_objects = lines->settings->exclude_objects};
    Change change;
    Err fault;
    arena_reset(&lines->arena);
    bool decoded = event_decode(event, &lines->arena, &change, &fault);
    if (change.object && !choice_admits(&chosen, change.object))
        return true;
    if (!decoded && !turn_into_gap(&change, event, &fault))
        return true;
    if (!prepare_fields(lines, &change, err))
        return false;

    change_add_json(out, &change, lines->settings->channel);
    buf_add_char(out, '\n');
    return true;
}
