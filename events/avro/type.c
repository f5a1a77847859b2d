/* Parses an Avro schema, writing its Parsing Canonical Form on the way. JSON's depth limit bounds the recursion. */
#include "events/avro/type.h"

#include "base/map.h"

enum { NAME_MAX_BYTES = 512, MAX_TYPES = 100000 };

static const char *const kind_names[AVRO_UNION] = {
    "null", "boolean", "int", "long", "float", "double", "bytes", "string", "record", "enum", "fixed", "array", "map",
};

typedef struct {
    Arena *arena;
    Buf *canonical;
    Map named;
    size_t type_count;
    Err *err;
} Parser;

static const AvroType *parse_type(Parser *parser, const Json *json, Str space);

/* AVRO_UNION, which has no keyword, for any other name. */
static AvroKind kind_named(const char *name)
{
    AvroKind kind = 0;
    while (kind < AVRO_UNION && strcmp(name, kind_names[kind]) != 0)
        kind++;
    return kind;
}

bool avro_is_type_keyword(const char *name)
{
    return kind_named(name) != AVRO_UNION;
}

static bool refuse(Parser *parser, const char *cause)
{
    return err_set(parser->err, ERR_INPUT, "%s", cause);
}

static bool check_name(Parser *parser, const char *name)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    if (!name || !name[0] || name[strspn(name, allowed)])
        return refuse(parser, "a name is missing, or has characters that Avro does not allow");
    return strlen(name) <= NAME_MAX_BYTES ||
           err_set(parser->err, ERR_INPUT, "a name is longer than the limit of %d bytes", NAME_MAX_BYTES);
}

static const char *full_name(Parser *parser, const char *name, Str space)
{
    if (space.len == 0 || strchr(name, '.'))
        return arena_strdup(parser->arena, name);
    return arena_printf(parser->arena, "%.*s.%s", (int)space.len, space.data, name);
}

static const AvroType *parse_reference(Parser *parser, const char *name, Str space)
{
    if (!check_name(parser, name))
        return NULL;
    const AvroType *type = map_get(&parser->named, str_of(full_name(parser, name, space)));
    if (!type)
        type = map_get(&parser->named, str_of(name + (name[0] == '.')));
    if (type)
        buf_printf(parser->canonical, "\"%s\"", type->name);
    else
        err_record(parser->err, ERR_INPUT, 0, "the type %s is not defined", name);
    return type;
}

static bool parse_field(Parser *parser, const Json *json, Str space, AvroMember *field)
{
    field->name = arena_strdup(parser->arena, json_text(json_get(json, "name")));
    field->doc = arena_strdup(parser->arena, json_text(json_get(json, "doc")));
    if (!check_name(parser, field->name))
        return false;
    buf_printf(parser->canonical, "{\"name\":\"%s\",\"type\":", field->name);
    field->type = parse_type(parser, json_get(json, "type"), space);
    buf_add_char(parser->canonical, '}');
    return field->type != NULL;
}

static bool parse_member(Parser *parser, AvroKind owner, const Json *json, Str space, AvroMember *member)
{
    if (owner == AVRO_RECORD)
        return parse_field(parser, json, space, member);
    if (owner == AVRO_UNION) {
        member->type = parse_type(parser, json, space);
        return member->type && (member->type->kind != AVRO_UNION || refuse(parser, "a union holds a union"));
    }
    member->name = arena_strdup(parser->arena, json_text(json));
    if (!check_name(parser, member->name))
        return false;
    buf_printf(parser->canonical, "\"%s\"", member->name);
    return true;
}

static bool parse_members(Parser *parser, const Json *list, Str space, AvroType *type)
{
    if (!json_is_array(list))
        return refuse(parser, "a record has no list of fields, or an enum no list of symbols");
    type->members = arena_calloc(parser->arena, json_count(list), sizeof *type->members);
    buf_add_char(parser->canonical, '[');
    json_each (item, list) {
        if (type->count > 0)
            buf_add_char(parser->canonical, ',');
        if (!parse_member(parser, type->kind, item, space, &type->members[type->count++]))
            return false;
    }
    buf_add_char(parser->canonical, ']');
    return true;
}

static bool parse_size(Parser *parser, const Json *json, AvroType *type)
{
    int64_t size;
    if (!json_int64(json_get(json, "size"), &size) || size < 0 || size > INT32_MAX)
        return refuse(parser, "a fixed type has no valid size");
    type->count = (size_t)size;
    buf_printf(parser->canonical, "\"size\":%zu", type->count);
    return true;
}

static bool parse_named(Parser *parser, const Json *json, Str space, AvroType *type)
{
    const char *name = json_text(json_get(json, "name"));
    const char *own_space = json_text(json_get(json, "namespace"));
    if (!check_name(parser, name) || (own_space && own_space[0] && !check_name(parser, own_space)))
        return false;
    type->name = full_name(parser, name, own_space ? str_of(own_space) : space);
    if (map_get(&parser->named, str_of(type->name)))
        return err_set(parser->err, ERR_INPUT, "the type %s is defined twice", type->name);
    map_put(&parser->named, str_of(type->name), type);

    buf_printf(parser->canonical, "{\"name\":\"%s\",\"type\":\"%s\",", type->name, kind_names[type->kind]);
    if (type->kind == AVRO_FIXED)
        return parse_size(parser, json, type);
    const char *key = type->kind == AVRO_RECORD ? "fields" : "symbols";
    const char *dot = strrchr(type->name, '.');
    buf_printf(parser->canonical, "\"%s\":", key);
    return parse_members(parser, json_get(json, key), (Str){type->name, dot ? (size_t)(dot - type->name) : 0}, type);
}

static bool parse_collection(Parser *parser, const Json *json, Str space, AvroType *type)
{
    const char *key = type->kind == AVRO_ARRAY ? "items" : "values";
    buf_printf(parser->canonical, "{\"type\":\"%s\",\"%s\":", kind_names[type->kind], key);
    type->items = parse_type(parser, json_get(json, key), space);
    return type->items != NULL;
}

static bool parse_definition(Parser *parser, const Json *json, Str space, AvroType *type)
{
    if (type->kind == AVRO_UNION)
        return parse_members(parser, json, space, type);
    if (type->kind <= AVRO_STRING) {
        type->logical = arena_strdup(parser->arena, json_text(json_get(json, "logicalType")));
        buf_printf(parser->canonical, "\"%s\"", kind_names[type->kind]);
        return true;
    }
    bool ok =
        type->kind >= AVRO_ARRAY ? parse_collection(parser, json, space, type) : parse_named(parser, json, space, type);
    buf_add_char(parser->canonical, '}');
    return ok;
}

static const AvroType *parse_type(Parser *parser, const Json *json, Str space)
{
    if (++parser->type_count > MAX_TYPES) {
        err_record(parser->err, ERR_INPUT, 0, "it passes the limit of %d types", MAX_TYPES);
        return NULL;
    }
    AvroKind kind = AVRO_UNION;
    if (!json_is_array(json)) {
        const Json *inner = json_is_object(json) ? json_get(json, "type") : json;
        if (json_is_object(inner) || json_is_array(inner))
            return parse_type(parser, inner, space);
        const char *name = json_text(inner);
        if (!name) {
            refuse(parser, "a type is missing");
            return NULL;
        }
        kind = json_is_object(json) && strcmp(name, "error") == 0 ? AVRO_RECORD : kind_named(name);
        if (kind == AVRO_UNION)
            return parse_reference(parser, name, space);
    }
    AvroType *type = arena_calloc(parser->arena, 1, sizeof *type);
    type->kind = kind;
    return parse_definition(parser, json, space, type) ? type : NULL;
}

const AvroType *avro_type_parse(const Json *json, Arena *arena, Buf *canonical, Err *err)
{
    Parser parser = {.arena = arena, .canonical = canonical, .err = err};
    const AvroType *type = parse_type(&parser, json, str_of(""));
    map_free(&parser.named);
    return type;
}
