/* Lays an event's Avro schema out as slots, each with its path and its Salesforce type. */
#include "events/avro/schema.h"

#include <stdlib.h>

#include "base/text/ascii.h"
#include "base/text/codec.h"
#include "events/avro/layout.h"
#include "schema/describe.h"

typedef struct {
    const char *name;
    FieldType type;
} NamedType;

static const NamedType doc_types[] = {
    {"DateTime", TYPE_DATETIME}, {"DateOnly", TYPE_DATE}, {"Date", TYPE_DATE},     {"Birthday", TYPE_DATE},
    {"DueDate", TYPE_DATE},      {"TimeOnly", TYPE_TIME}, {"Time", TYPE_TIME},     {"EntityId", TYPE_ID},
    {"Integer", TYPE_NUMBER},    {"Long", TYPE_NUMBER},   {"Double", TYPE_NUMBER}, {"Currency", TYPE_NUMBER},
    {"Percent", TYPE_NUMBER},
};

/* A doc is role:type, or role:type:field id. */
static FieldType type_in_doc(const char *doc)
{
    const char *colon = doc ? strchr(doc, ':') : NULL;
    if (!colon)
        return TYPE_UNKNOWN;
    Str name = {colon + 1, strcspn(colon + 1, ":")};
    for (size_t i = 0; i < COUNT_OF(doc_types); i++) {
        if (str_is(name, doc_types[i].name))
            return doc_types[i].type;
    }
    return TYPE_UNKNOWN;
}

static FieldType type_of_whole_number(const AvroType *avro, FieldType said)
{
    Str logical = str_of(avro->logical);
    if (str_is(logical, "date"))
        return TYPE_DATE;
    if (str_starts_with(logical, "time-"))
        return TYPE_TIME;
    if (str_starts_with(logical, "timestamp-") || str_starts_with(logical, "local-timestamp-"))
        return TYPE_DATETIME;
    if (type_is_temporal(said) || said == TYPE_NUMBER)
        return said;
    return avro->kind == AVRO_INT ? TYPE_NUMBER : TYPE_UNKNOWN;
}

/* False if values of this branch are not mirrored. `said` is what the field's doc or name suggests. */
static bool type_of_branch(const AvroType *avro, FieldType said, FieldType *type)
{
    switch (avro->kind) {
    case AVRO_BOOLEAN:
        *type = TYPE_BOOL;
        return true;
    case AVRO_INT:
    case AVRO_LONG:
        *type = type_of_whole_number(avro, said);
        return true;
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        *type = TYPE_NUMBER;
        return true;
    case AVRO_STRING:
    case AVRO_ENUM:
        *type = said == TYPE_UNKNOWN ? TYPE_TEXT : said;
        return true;
    case AVRO_ARRAY:
        *type = TYPE_TEXT;
        return avro->items->kind == AVRO_STRING || avro->items->kind == AVRO_ENUM;
    default:
        return false;
    }
}

static size_t branch_count(const AvroType *type)
{
    return type->kind == AVRO_UNION ? type->count : 1;
}

static const AvroType *branch_at(const AvroType *type, size_t index)
{
    return type->kind == AVRO_UNION ? type->members[index].type : type;
}

static const AvroType *record_branch(const AvroType *type)
{
    for (size_t i = 0; i < branch_count(type); i++) {
        if (branch_at(type, i)->kind == AVRO_RECORD)
            return branch_at(type, i);
    }
    return NULL;
}

static void choose_type(AvroSlot *slot, const char *doc)
{
    FieldType said = type_in_doc(doc);
    if (said == TYPE_UNKNOWN)
        said = describe_audit_field_type(slot->path);
    for (size_t i = 0; i < branch_count(slot->avro); i++) {
        FieldType type;
        if (type_of_branch(branch_at(slot->avro, i), said, &type)) {
            slot->type = slot->is_leaf && slot->type != type ? TYPE_UNKNOWN : type;
            slot->is_leaf = true;
        }
    }
}

static bool add_slot(AvroSchema *schema, AvroSlot *slot, const AvroMember *field, bool mirrored, Err *err)
{
    Str key = path_folded(str_of(slot->path), &schema->arena);
    if (map_get(&schema->by_path, key))
        return err_set(err, ERR_INPUT, "it has the field %s twice", slot->path);
    map_put(&schema->by_path, key, slot);
    slot->avro = field->type;
    if (mirrored)
        choose_type(slot, field->doc);
    if (slot->is_leaf)
        schema->leaves[schema->leaf_count++] = (ChangeField){.path = slot->path, .type = slot->type};
    return true;
}

static bool add_parts(AvroSchema *schema, AvroSlot *slot, const AvroType *record, Err *err)
{
    slot->record = record;
    slot->parts = &schema->slots[schema->slot_count];
    slot->part_count = record->count;
    schema->slot_count += record->count;
    for (size_t i = 0; i < record->count; i++) {
        const AvroMember *part = &record->members[i];
        if (!name_check_field(str_of(part->name), err))
            return false;
        slot->parts[i].path = arena_printf(&schema->arena, "%s.%s", slot->path, part->name);
        if (!add_slot(schema, &slot->parts[i], part, change_part_is_mirrored(part->name), err))
            return false;
    }
    return true;
}

static void add_header(AvroSchema *schema, size_t position, const AvroType *header)
{
    schema->header_position = position;
    schema->header = header;
    schema->header_fields = arena_calloc(&schema->arena, header->count, sizeof *schema->header_fields);
    for (size_t i = 0; i < header->count; i++)
        schema->header_fields[i] = header_field_named(header->members[i].name);
}

static bool add_field(AvroSchema *schema, size_t position, const AvroMember *field, Err *err)
{
    AvroSlot *slot = &schema->slots[position];
    const AvroType *record = record_branch(field->type);
    bool is_header = record && strcmp(field->name, HEADER_KEY) == 0;
    bool mirrored = !is_header && describe_is_mirrored_name(field->name);
    slot->path = field->name;
    if (is_header)
        add_header(schema, position, record);
    return name_check_field(str_of(field->name), err) && add_slot(schema, slot, field, mirrored, err) &&
           (!record || !mirrored || add_parts(schema, slot, record, err));
}

static bool lay_out(AvroSchema *schema, const AvroType *root, Err *err)
{
    if (root->kind != AVRO_RECORD)
        return err_set(err, ERR_INPUT, "it is not a record");
    size_t most = root->count;
    for (size_t i = 0; i < root->count; i++) {
        const AvroType *record = record_branch(root->members[i].type);
        most += record ? record->count : 0;
    }
    if (most > EVENT_MAX_FIELDS)
        return err_set(err, ERR_INPUT, "it passes the limit of %d fields", EVENT_MAX_FIELDS);
    schema->slots = arena_calloc(&schema->arena, most, sizeof *schema->slots);
    schema->leaves = arena_calloc(&schema->arena, most, sizeof *schema->leaves);
    schema->slot_count = schema->field_count = root->count;
    for (size_t i = 0; i < root->count; i++) {
        if (!add_field(schema, i, &root->members[i], err))
            return false;
    }
    return schema->header || err_set(err, ERR_INPUT, "it has no " HEADER_KEY ", so it is not a change event's");
}

static const char *fingerprint(Str canonical, Arena *arena)
{
    unsigned char digest[MD5_SIZE];
    Buf text = {0};
    md5_digest(canonical, digest);
    base64url_encode(&text, (Str){(const char *)digest, sizeof digest});
    const char *id = arena_text(arena, buf_str(&text));
    buf_free(&text);
    return id;
}

AvroSchema *avro_schema_parse(Str json, Err *err)
{
    AvroSchema *schema = xcalloc(1, sizeof *schema);
    Buf canonical = {0};
    Json *parsed = json_parse(json, NULL, err);
    const AvroType *root = parsed ? avro_type_parse(parsed, &schema->arena, &canonical, err) : NULL;
    if (root && lay_out(schema, root, err)) {
        schema->id = fingerprint(buf_str(&canonical), &schema->arena);
    } else {
        err_record_context(err, "bad Avro schema");
        avro_schema_free(schema);
        schema = NULL;
    }
    json_free(parsed);
    buf_free(&canonical);
    return schema;
}

void avro_schema_free(AvroSchema *schema)
{
    if (!schema)
        return;
    map_free(&schema->by_path);
    arena_free(&schema->arena);
    free(schema);
}

const char *avro_schema_id(const AvroSchema *schema)
{
    return schema->id;
}

const ChangeField *avro_schema_leaves(const AvroSchema *schema, size_t *count)
{
    *count = schema->leaf_count;
    return schema->leaves;
}
