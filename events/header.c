/* Checks a header and turns it into the first half of a Change. */
#include "events/header.h"

#include <strings.h>

#include "base/map.h"
#include "base/text/text.h"

/* As seconds these are the years from 2001 on; as milliseconds, 1970 to 1973. */
#define SECONDS_FROM INT64_C(1000000000)
#define SECONDS_TO INT64_C(100000000000)

static const char *const field_names[HEADER_OTHER] = {
    "entityName",     "changeType",      "changeOrigin",  "transactionKey",   "commitUser",
    "sequenceNumber", "commitTimestamp", "commitNumber",  "isTransactionEnd", "recordIds",
    "nulledFields",   "diffFields",      "changedFields",
};

HeaderField header_field_named(const char *name)
{
    HeaderField field = 0;
    while (field < HEADER_OTHER && strcasecmp(name, field_names[field]) != 0)
        field++;
    return field;
}

const char *header_field_name(HeaderField field)
{
    return field_names[field];
}

void header_add_item(HeaderValue *list, Str item, Arena *arena)
{
    if (list->count == list->capacity) {
        list->capacity = list->capacity * 2 + 2;
        Str *items = arena_alloc(arena, list->capacity * sizeof *items);
        if (list->count > 0)
            memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
    }
    list->items[list->count++] = item;
}

bool change_has_fields(const Change *change)
{
    return !change->whole_object &&
           (change->type == CHANGE_CREATE || change->type == CHANGE_UPDATE || change->type == CHANGE_UNDELETE);
}

bool change_part_is_mirrored(const char *name)
{
    return strcasecmp(name, "Xyz") != 0 && strcasecmp(name, "XyzEncoded") != 0;
}

Raw raw_as_declared(Raw raw, FieldType type, Arena *arena)
{
    if (!type_is_temporal(type) || (raw.kind != RAW_TEXT && raw.kind != RAW_NUMBER))
        return raw;
    Value value = value_convert(type, raw, arena);
    return value.kind == VALUE_SET ? (Raw){RAW_TEXT, value_str(value)} : raw;
}

static bool missing(HeaderField field, Err *err)
{
    return err_set(err, ERR_INPUT, "the " HEADER_KEY " has no %s", field_names[field]);
}

/* NULL unless the text can be stored as it is. */
static const char *storable(Str text, Arena *arena)
{
    if (!text.data || utf8_valid_length(text) < text.len || memchr(text.data, 0, text.len))
        return NULL;
    return arena_text(arena, text);
}

static bool take_object(Str name, Arena *arena, Change *change, Err *err)
{
    if (name.len == 0)
        return missing(HEADER_ENTITY_NAME, err);
    if (!name_check_object(name, err))
        return err_wrap(err, "entityName");
    change->object = arena_text(arena, name);
    return true;
}

static bool take_type(Str name, Change *change, Err *err)
{
    if (name.len == 0)
        return missing(HEADER_CHANGE_TYPE, err);
    change->type = 0;
    while (change->type < CHANGE_UNKNOWN && !str_is_any_case(str_trim(name), change_type_name(change->type)))
        change->type++;
    return true;
}

static bool take_key(Str key, Arena *arena, Change *change, Err *err)
{
    if (key.len == 0)
        return missing(HEADER_TRANSACTION_KEY, err);
    if (key.len > TRANSACTION_KEY_MAX)
        return err_set(err, ERR_INPUT, "transactionKey is longer than the limit of %d bytes", TRANSACTION_KEY_MAX);
    change->transaction_key = storable(key, arena);
    return change->transaction_key || err_set(err, ERR_INPUT, "transactionKey is not UTF-8 text");
}

static bool take_commit_time(const HeaderValue *time, Change *change, Err *err)
{
    if (!time->present)
        return missing(HEADER_COMMIT_TIMESTAMP, err);
    if (time->number < 0 || !time_in_range(time->number)) {
        err_record(err, ERR_INPUT, 0, "commitTimestamp is outside the years 1970 to 9999");
    } else if (time->number >= SECONDS_FROM && time->number < SECONDS_TO) {
        err_record(err, ERR_INPUT, 0, "commitTimestamp looks like seconds");
    } else {
        change->commit_at = time->number;
        return true;
    }
    return err_hint(err, "write it as milliseconds since 1970, as Salesforce does, or as ISO 8601 text");
}

/* Without it, a record's second event in a transaction would pass for a duplicate of its first. */
static bool take_sequence_number(const HeaderValue *number, Change *change, Err *err)
{
    change->sequence_number = number->number;
    return number->present || missing(HEADER_SEQUENCE_NUMBER, err);
}

static bool stands_for_all(Str id)
{
    return (id.len > 0 && id.data[id.len - 1] == '*') || str_is(id, OVERFLOW_ID) || str_is(id, "000000000000000");
}

static bool take_ids(const HeaderValue *list, Arena *arena, Change *change, Err *err)
{
    change->whole_object = change->type == CHANGE_GAP_OVERFLOW;
    for (size_t i = 0; i < list->count; i++)
        change->whole_object |= stands_for_all(list->items[i]);
    if (!list->present || (list->count == 0 && !change->whole_object))
        return missing(HEADER_RECORD_IDS, err);
    if (change->whole_object)
        return true;

    const char **ids = arena_alloc(arena, list->count * sizeof *ids);
    Map seen = {0};
    bool ok = true;
    for (size_t i = 0; i < list->count; i++) {
        char normal[ID_SIZE];
        if (!id_normalize(list->items[i], normal)) {
            ok = false;
        } else if (i == 0 || !map_get(&seen, (Str){normal, ID_LENGTH})) {
            char *id = arena_text(arena, (Str){normal, ID_LENGTH});
            ids[change->id_count++] = id;
            if (i + 1 < list->count)
                map_put(&seen, (Str){id, ID_LENGTH}, id);
        }
    }
    map_free(&seen);
    change->ids = ids;
    return ok || err_set(err, ERR_INPUT, "recordIds holds something that is not an id of 15 or 18 letters and digits");
}

static void take_optional(const HeaderValue *values, Arena *arena, Change *change)
{
    Str user = values[HEADER_COMMIT_USER].text;
    char id[ID_SIZE];
    if (user.len > 0)
        change->commit_user = id_normalize(user, id) ? arena_text(arena, (Str){id, ID_LENGTH}) : storable(user, arena);
    change->origin = storable(values[HEADER_CHANGE_ORIGIN].text, arena);
    change->commit_number = values[HEADER_COMMIT_NUMBER].number;
    change->ends_transaction = values[HEADER_IS_TRANSACTION_END].number != 0;
}

bool header_to_change(const Header *header, Arena *arena, Change *change, Err *err)
{
    const HeaderValue *values = header->values;
    Err later; /* takes every fault after the first */
    bool ok = take_object(values[HEADER_ENTITY_NAME].text, arena, change, err);
    ok &= take_type(values[HEADER_CHANGE_TYPE].text, change, ok ? err : &later);
    ok &= take_ids(&values[HEADER_RECORD_IDS], arena, change, ok ? err : &later);
    ok &= take_key(values[HEADER_TRANSACTION_KEY].text, arena, change, ok ? err : &later);
    ok &= take_commit_time(&values[HEADER_COMMIT_TIMESTAMP], change, ok ? err : &later);
    ok &= take_sequence_number(&values[HEADER_SEQUENCE_NUMBER], change, ok ? err : &later);
    take_optional(values, arena, change);
    return ok;
}
