/* Reads a describe, and tells which of its fields the events keep current. */
#include "schema/describe.h"

#include <stdlib.h>

#include "base/name_map.h"
#include "schema/filter.h"
#include "schema/name.h"

#define LIST_OF(array) ((StrList){array, COUNT_OF(array)})

/* A compound's parts are fields of their own, base64 reads as a link, and Bulk API refuses junction lists. */
static const char *const UNMIRRORED_TYPES[] = {"address", "location", "base64", "junctionidlist"};

static const char *const FIXED_NAMES[] = {"Id", "IsDeleted"};
static const char *const PER_USER_NAMES[] = {"LastViewedDate", "LastReferencedDate"};

/* Standard fields that events lack. The list stands in until an event schema says how it is in this org. */
static const char *const KNOWN_UNCARRIED[] = {
    "*.SystemModstamp",
    "*.LastActivityDate",
    "*.PhotoUrl",
    "*.MasterRecordId",
    "Account.IsPersonAccount",
    "Account.IsPartner",
    "Account.IsCustomerPortal",
    "Account.ChannelProgramName",
    "Account.ChannelProgramLevelName",
    "Case.ContactEmail",
    "Case.ContactFax",
    "Case.ContactMobile",
    "Case.ContactPhone",
    "Contact.IsEmailBounced",
    "Event.StartDateTime",
    "Event.EndDateTime",
    "Opportunity.Fiscal",
    "Opportunity.FiscalQuarter",
    "Opportunity.FiscalYear",
    "Opportunity.HasOpenActivity",
    "Opportunity.HasOverdueTask",
};

/* Standard fields that change with no event and no new stamp, because they follow the date or another record. */
static const char *const KNOWN_UNANNOUNCED[] = {
    "CampaignMember.Email", "Contract.Status",     "ContractLineItem.Status", "Entitlement.Status",
    "Event.IsArchived",     "PricebookEntry.Name", "ServiceContract.Status",  "Task.IsArchived",
};

static const char *const AUDIT_FIELDS[] = {"CreatedDate", "CreatedById", "LastModifiedDate", "LastModifiedById"};

/* Best first. LoginTime misses no update, since the record of a login is never edited. */
static const struct {
    const char *name;
    bool misses_updates;
} STAMPS[] = {
    {"SystemModstamp", false}, {"LastModifiedDate", false}, {"CreatedDate", true},
    {"LoginTime", false},      {"EventDate", true},         {"VerificationTime", true},
};

FieldNotes field_notes(const Field *field)
{
    return field->notes ? *field->notes : (FieldNotes){0};
}

const FieldNotes *field_notes_keep(FieldNotes notes, Arena *arena)
{
    if (!notes.help && !notes.formula_text && !notes.reference_to && !notes.relationship && !notes.picklist)
        return NULL;
    FieldNotes *kept = arena_alloc(arena, sizeof *kept);
    *kept = notes;
    return kept;
}

FieldType field_source_type(const Field *field)
{
    return field->hashed_with ? type_from_name(field->type_name) : field->type;
}

FieldType field_read_type(const Field *field)
{
    return type_to_read(field->type_name) == TYPE_ANY ? TYPE_ANY : field_source_type(field);
}

/* An Avro record has a name and fields too, but also a type. */
static bool is_bare_describe(const Json *json)
{
    return json_text(json_get(json, "name")) && json_is_array(json_get(json, "fields")) &&
           !text_equal(json_text(json_get(json, "type")), "record");
}

static const Json *unwrap(const Json *json)
{
    if (is_bare_describe(json))
        return json;
    if (is_bare_describe(json_get(json, "result")))
        return json_get(json, "result");
    json_each (reply, json_get(json, "compositeResponse")) {
        if (is_bare_describe(json_get(reply, "body")))
            return json_get(reply, "body");
    }
    return NULL;
}

bool describe_recognize(const Json *json)
{
    return unwrap(json) != NULL;
}

bool describe_is_mirrored_name(const char *name)
{
    return !strlist_has(LIST_OF(FIXED_NAMES), name) && !describe_is_per_user_name(name);
}

bool describe_is_per_user_name(const char *name)
{
    return strlist_has(LIST_OF(PER_USER_NAMES), name);
}

static bool says_false(const Json *object, const char *key)
{
    const Json *flag = json_get(object, key);
    return json_is_bool(flag) && !json_is_true(flag);
}

/* A roll-up summary is calculated too, but has no formula, and events carry it. */
static bool is_formula(const Json *field)
{
    return str_of(json_text(json_get(field, "calculatedFormula"))).len > 0 && !says_false(field, "calculated");
}

static bool is_unannounced(const Describe *describe, const char *name)
{
    return patterns_match(LIST_OF(KNOWN_UNANNOUNCED), describe->name, name, NULL);
}

/* A standard field that nobody can set is worked out by Salesforce, often without a new stamp. Where the user cannot
 * update the object at all, every field looks like that. A person's Name changes only with its parts. */
static bool is_set_by_salesforce(const Describe *describe, const Json *field, const char *name)
{
    return describe->updateable && says_false(field, "createable") && says_false(field, "updateable") &&
           !name_is_custom(name) && !strlist_has(LIST_OF(AUDIT_FIELDS), name) &&
           !json_is_true(json_get(field, "autoNumber")) &&
           !text_equal(json_text(json_get(field, "compoundFieldName")), name);
}

static int length_of(const Json *field)
{
    int64_t length = 0;
    return json_int64(json_get(field, "length"), &length) && length > 0 && length <= INT32_MAX ? (int)length : 0;
}

static void add_per_user_field(Describe *describe, const char *name)
{
    describe->per_user_fields[describe->per_user_field_count++] =
        (Field){.name = arena_strdup(&describe->arena, name), .type_name = "datetime", .type = TYPE_DATETIME};
}

static const char *copy_text(Arena *arena, const Json *json, const char *key)
{
    const char *text = json_text(json_get(json, key));
    return text && *text ? arena_strdup(arena, text) : NULL;
}

static const char *join_references(Arena *arena, const Json *names)
{
    Buf list = {0};
    json_each (name, names) {
        if (json_text(name))
            buf_printf(&list, "%s%s", list.len > 0 ? "," : "", json_text(name));
    }
    const char *joined = list.len > 0 ? arena_text(arena, buf_str(&list)) : NULL;
    buf_free(&list);
    return joined;
}

static const FieldNotes *read_notes(const Json *json, Arena *arena)
{
    FieldNotes notes = {.help = copy_text(arena, json, "inlineHelpText"),
                        .formula_text = copy_text(arena, json, "calculatedFormula"),
                        .reference_to = join_references(arena, json_get(json, "referenceTo")),
                        .relationship = copy_text(arena, json, "relationshipName"),
                        .refers_to = arena_strdup(arena, json_text(json_first(json_get(json, "referenceTo"))))};
    const Json *entries = json_get(json, "picklistValues");
    PicklistValue *picklist = json_first(entries) ? arena_calloc(arena, json_count(entries), sizeof *picklist) : NULL;
    for (const Json *entry = json_first(entries); picklist && entry; entry = entry->next) {
        const char *value = copy_text(arena, entry, "value");
        if (value)
            picklist[notes.picklist_count++] =
                (PicklistValue){value, copy_text(arena, entry, "label"), !says_false(entry, "active")};
    }
    notes.picklist = picklist;
    return field_notes_keep(notes, arena);
}

static void add_field(Describe *describe, const Json *json, const char *name, const char *type)
{
    Arena *arena = &describe->arena;
    const char *compound = json_text(json_get(json, "compoundFieldName"));
    bool is_part = compound && *compound && !str_is_any_case(str_of(compound), name);
    bool formula = is_formula(json);
    describe->fields[describe->field_count++] = (Field){
        .name = arena_strdup(arena, name),
        .label = arena_strdup(arena, json_text(json_get(json, "label"))),
        .type_name = arena_strdup(arena, type),
        .compound = is_part ? arena_strdup(arena, compound) : NULL,
        .type = type_from_name(type),
        .length = length_of(json),
        .derived = formula || patterns_match(LIST_OF(KNOWN_UNCARRIED), describe->name, name, NULL) ||
                   is_unannounced(describe, name) || is_set_by_salesforce(describe, json, name),
        .formula = formula,
        .notes = read_notes(json, arena),
        .required = says_false(json, "nillable") || strlist_has(LIST_OF(AUDIT_FIELDS), name),
    };
}

/* `seen` holds the fields so far. */
static bool read_field(Describe *describe, const Json *json, NameMap *seen, Err *err)
{
    const char *name = json_text(json_get(json, "name"));
    const char *type = json_text(json_get(json, "type"));
    if (!name)
        return err_set(err, ERR_INPUT, "field number %zu has no name", seen->map.count + 1);
    if (!name_check_field(str_of(name), err))
        return false;
    if (!type)
        return err_set(err, ERR_INPUT, "the field %s has no type", name);
    if (name_map_get(seen, name))
        return err_set(err, ERR_INPUT, "the field %s is listed twice", name);
    name_map_put(seen, name, json);
    if (describe_is_mirrored_name(name) && !strlist_has(LIST_OF(UNMIRRORED_TYPES), type))
        add_field(describe, json, name, type);
    else if (describe_is_per_user_name(name))
        add_per_user_field(describe, name);
    return true;
}

static bool is_filterable_time(const Json *field)
{
    return field && type_from_name(json_text(json_get(field, "type"))) == TYPE_DATETIME &&
           !says_false(field, "filterable");
}

static void choose_stamps(Describe *describe, const NameMap *seen)
{
    const char **names = arena_calloc(&describe->arena, COUNT_OF(STAMPS), sizeof *names);
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(STAMPS); i++) {
        const Json *field = name_map_get(seen, STAMPS[i].name);

        if (is_filterable_time(field) && !(describe->updateable && STAMPS[i].misses_updates))
            names[count++] = STAMPS[i].name;
    }
    describe->stamps = (StrList){names, count};
    describe->stamp_field = names[0];
}

static bool read_object(Describe *describe, const Json *json, Err *err)
{
    describe->name = arena_strdup(&describe->arena, json_text(json_get(json, "name")));
    describe->label = copy_text(&describe->arena, json, "label");
    if (!name_check_object(str_of(describe->name), err))
        return false;
    const Json *fields = json_get(json, "fields");
    describe->fields = arena_calloc(&describe->arena, json_count(fields), sizeof *describe->fields);
    describe->per_user_fields = arena_calloc(&describe->arena, COUNT_OF(PER_USER_NAMES), sizeof(Field));
    describe->key_prefix = arena_strdup(&describe->arena, json_text(json_get(json, "keyPrefix")));
    describe->updateable = !says_false(json, "updateable");
    NameMap seen = {0};
    bool ok = true;
    for (const Json *field = json_first(fields); ok && field; field = field->next)
        ok = read_field(describe, field, &seen, err);
    describe->queryable = !says_false(json, "queryable");
    describe->has_is_deleted = name_map_get(&seen, "IsDeleted") != NULL;
    choose_stamps(describe, &seen);
    name_map_free(&seen);
    return ok || err_wrap(err, "in the describe of %s", describe->name);
}

Describe *describe_parse(const Json *json, Err *err)
{
    const Json *bare = unwrap(json);
    if (!bare) {
        err_record(err, ERR_INPUT, 0, "the JSON is not a describe, which has an object's name and a list of fields");
        return NULL;
    }
    Describe *describe = xcalloc(1, sizeof *describe);
    if (read_object(describe, bare, err))
        return describe;
    describe_free(describe);
    return NULL;
}

void describe_free(Describe *describe)
{
    if (!describe)
        return;
    arena_free(&describe->arena);
    free(describe);
}

static bool path_carries(Str path, const Field *field, Arena *scratch)
{
    Str part = path;
    Str head;
    if (!str_split(&part, '.', &head))
        return false;
    if (str_is_any_case(head, field->name))
        return true;
    if (part.len == 0)
        return str_is(head, "LastName") && text_equal(field->name, "Name");
    Str name = str_of(field->name);
    if (field->compound && str_is_any_case(head, field->compound) && str_ends_with(name, part.data))
        return true;
    return str_is_any_case(name, name_flatten(head, part, scratch));
}

void describe_mark_uncarried(Describe *describe, StrList paths)
{
    Arena scratch = {0};
    for (size_t i = 0; i < describe->field_count; i++) {
        Field *field = &describe->fields[i];
        if (field->formula || name_is_custom(field->name) || str_is_any_case(str_of(field->name), "SystemModstamp") ||
            is_unannounced(describe, field->name))
            continue;
        field->derived = true;
        for (size_t p = 0; p < paths.count && field->derived; p++)
            field->derived = !path_carries(str_of(paths.items[p]), field, &scratch);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
}

FieldType describe_audit_field_type(const char *name)
{
    static const char *const instants[] = {"CreatedDate", "LastModifiedDate", "SystemModstamp"};
    static const char *const references[] = {"CreatedById", "LastModifiedById", "OwnerId", "RecordTypeId",
                                             "MasterRecordId"};
    if (strlist_has(LIST_OF(instants), name))
        return TYPE_DATETIME;
    if (strlist_has(LIST_OF(references), name))
        return TYPE_ID;
    return str_is_any_case(str_of(name), "LastActivityDate") ? TYPE_DATE : TYPE_UNKNOWN;
}
