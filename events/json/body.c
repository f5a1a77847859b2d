/* Collects a JSON payload's fields, undoing what clients and forwarders did to them, and finds their types. */
#include "events/json/body.h"

#include <assert.h>
#include <strings.h>

#include "events/avro/layout.h"
#include "schema/describe.h"

#define LIST_OF(array) ((StrList){array, COUNT_OF(array)})
#define CONNECT_TYPE(name) "org.apache.kafka.connect.data." name

static const char *const forwarder_keys[] = {"Id", "ReplayId", "EventUuid", "attributes", "_ObjectType", "_EventType"};
static const char *const avro_type_names[] = {"Address",    "Location", "PersonName", "Switchable_PersonName",
                                              "ChangeType", HEADER_KEY};

static const Json *only_member(const Json *json)
{
    const Json *first = json_is_object(json) ? json_first(json) : NULL;
    return first && !first->next ? first : NULL;
}

const Json *json_unwrap(const Json *json)
{
    const Json *inner = only_member(json);
    if (!inner)
        return json;
    const char *key = inner->string;
    return avro_is_type_keyword(key) || strchr(key, '.') || strlist_has(LIST_OF(avro_type_names), key) ? inner : json;
}

const char *json_diff_text(const Json *json)
{
    const Json *inner = only_member(json);
    return inner && strcmp(inner->string, "diff") == 0 ? json_text(inner) : NULL;
}

Member *json_body_find(JsonBody *body, Str path)
{
    return map_get(&body->by_path, path_folded(path, body->arena));
}

static const char *join_path(const Member *parent, Str name, Arena *arena)
{
    size_t start = parent ? strlen(parent->path) + 1 : 0;
    char *path = arena_alloc(arena, start + name.len + 1);
    if (parent) {
        memcpy(path, parent->path, start - 1);
        path[start - 1] = '.';
    }
    memcpy(path + start, name.data, name.len);
    path[start + name.len] = '\0';
    return path;
}

static Member *add_member(JsonBody *body, Member *parent, Str name, Err *err)
{
    if (!name_check_field(name, err))
        return NULL;
    if (++body->count > EVENT_MAX_FIELDS) {
        err_record(err, ERR_INPUT, 0, "the event passes the limit of %d fields", EVENT_MAX_FIELDS);
        return NULL;
    }
    Member *member = arena_calloc(body->arena, 1, sizeof *member);
    member->path = join_path(parent, name, body->arena);
    Str key = path_folded(str_of(member->path), body->arena);
    if (map_get(&body->by_path, key)) {
        err_record(err, ERR_INPUT, 0, "the event has the field %s twice (names ignore case)", member->path);
        return NULL;
    }
    map_put(&body->by_path, key, member);
    member->hidden =
        parent ? !change_part_is_mirrored(strchr(member->path, '.') + 1) : !describe_is_mirrored_name(member->path);
    MemberList *list = parent ? &parent->parts : &body->members;
    *(list->last ? &list->last->next : &list->first) = member;
    list->last = member;
    return member;
}

Member *json_body_imply(JsonBody *body, Member *parent, Str name, Err *err)
{
    Member *member = add_member(body, parent, name, err);
    if (member)
        member->implied = true;
    return member;
}

static bool read_member(JsonBody *body, Member *parent, const Json *item, Err *err)
{
    Member *member = add_member(body, parent, str_of(item->string), err);
    if (!member)
        return false;
    const Json *value = json_unwrap(item);
    member->hidden |= value != item && strcmp(value->string, "bytes") == 0;
    if (json_is_null(value)) {
        body->has_null = true;
    } else if (parent || !json_is_object(value) || json_diff_text(value)) {
        member->value = value;
    } else {
        member->is_object = true;
        json_each (part, value) {
            if (!read_member(body, member, part, err))
                return false;
        }
    }
    return true;
}

static Member *find_flat_part(JsonBody *body, const Member *compound, const char *part)
{
    Member *flat = json_body_find(body, str_of(name_flatten(str_of(compound->path), str_of(part), body->arena)));
    return flat && flat != compound && !flat->is_object && !flat->hidden ? flat : NULL;
}

/* Kafka Connect gives MailingCity beside a null MailingAddress. Either name then finds the part. */
static bool gather_flat_parts(JsonBody *body, Member *compound, Err *err)
{
    StrList parts = strcmp(compound->path, "Name") == 0 ? NAME_PARTS : PLACE_PARTS;
    if (compound->hidden || !member_is_null(compound) || !find_flat_part(body, compound, parts.items[0]))
        return true;
    compound->is_object = true;
    for (size_t i = 0; i < parts.count; i++) {
        Member *flat = find_flat_part(body, compound, parts.items[i]);
        if (!flat)
            continue;
        Member *part = json_body_imply(body, compound, str_of(parts.items[i]), err);
        if (!part)
            return false;
        part->value = flat->value;
        flat->hidden = true;
        map_put(&body->by_path, path_folded(str_of(flat->path), body->arena), part);
    }
    return true;
}

bool json_body_read(JsonBody *body, Err *err)
{
    assert(body->payload && body->arena && body->count == 0);
    bool seen_header = false;
    body->is_flattened = body->payload->connect_schema != NULL;
    json_each (item, body->payload->json) {
        if (strcasecmp(item->string, HEADER_KEY) == 0) {
            if (seen_header)
                return err_set(err, ERR_INPUT, "the event has its " HEADER_KEY " twice");
            seen_header = true;
            body->header_is_first = body->count == 0;
        } else if (strlist_has(LIST_OF(forwarder_keys), item->string)) {
            body->is_flattened |= item->string[0] == '_';
        } else if (!read_member(body, NULL, item, err)) {
            return false;
        }
    }
    for (Member *member = body->members.first; member && body->is_flattened; member = member->next) {
        if (!gather_flat_parts(body, member, err))
            return false;
    }
    return true;
}

static bool declare(JsonBody *body, const char *path, FieldType type, Err *err)
{
    Member *member = json_body_find(body, str_of(path));
    const char *dot = strchr(path, '.');
    Member *parent = !member && dot ? json_body_find(body, (Str){path, (size_t)(dot - path)}) : NULL;
    if (parent && member_is_null(parent)) {
        member = json_body_imply(body, parent, str_of(dot + 1), err);
        if (!member)
            return false;
    }
    if (member) {
        member->declared = true;
        member->type = type;
    }
    return true;
}

static FieldType connect_type(const Json *field, const char *name)
{
    static const struct {
        const char *key, *text;
        FieldType type;
    } types[] = {
        {"name", CONNECT_TYPE("Timestamp"), TYPE_DATETIME},
        {"name", CONNECT_TYPE("Date"), TYPE_DATE},
        {"name", CONNECT_TYPE("Time"), TYPE_TIME},
        {"name", CONNECT_TYPE("Decimal"), TYPE_NUMBER},
        {"type", "boolean", TYPE_BOOL},
        {"type", "int32", TYPE_NUMBER},
        {"type", "float", TYPE_NUMBER},
        {"type", "double", TYPE_NUMBER},
        {"type", "string", TYPE_TEXT},
    };
    FieldType by_name = describe_audit_field_type(name);
    for (size_t i = 0; i < COUNT_OF(types) && by_name == TYPE_UNKNOWN; i++) {
        if (text_equal(json_text(json_get(field, types[i].key)), types[i].text))
            return types[i].type;
    }
    return by_name;
}

static void declare_connect_fields(JsonBody *body, const Json *schema, const Member *parent)
{
    json_each (field, json_get(schema, "fields")) {
        const char *name = json_text(json_get(field, "field"));
        Member *member = name ? json_body_find(body, str_of(join_path(parent, str_of(name), body->arena))) : NULL;
        if (!member)
            continue;
        member->type = connect_type(field, name);
        member->counts_days = member->type == TYPE_DATE;
        declare_connect_fields(body, field, member);
    }
}

bool json_body_declare(JsonBody *body, Err *err)
{
    const JsonPayload *payload = body->payload;
    if (payload->types) {
        json_each (item, payload->types) {
            if (json_text(item) && !declare(body, item->string, type_from_name(json_text(item)), err))
                return false;
            Member *hashed =
                text_equal(json_text(item), HASH_TYPE_NAME) ? json_body_find(body, str_of(item->string)) : NULL;
            if (hashed)
                hashed->is_hash = true;
        }
        return true;
    }
    for (Member *member = body->members.first; member; member = member->next)
        member->type = describe_audit_field_type(member->path);
    for (size_t i = 0; payload->schema && i < payload->schema->leaf_count; i++) {
        if (!declare(body, payload->schema->leaves[i].path, payload->schema->leaves[i].type, err))
            return false;
    }
    declare_connect_fields(body, payload->connect_schema, NULL);
    return true;
}
