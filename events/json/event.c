/* Reads a JSON payload's header, and decides which of its members the Change lists. */
#include "events/json/event.h"

#include <assert.h>

#include "events/bitmap.h"
#include "events/json/body.h"
#include "events/json/marks.h"

/* Kafka Connect's dates count days. Past the year 9999, a count can only be milliseconds. */
enum { MOST_DAYS = 3000000 };

typedef struct {
    Arena *arena;
    bool is_update;
    bool pads_with_nulls; /* the client prints every field, so that a null by itself says nothing */
    bool lists_all_nulls;
    bool has_diff;
    ChangeField *fields;
    size_t count;
} Listing;

static bool read_list(const Json *json, Arena *arena, HeaderValue *list)
{
    if (json_text(json)) {
        Str rest = str_of(json_text(json));
        for (Str piece; str_split(&rest, ',', &piece);) {
            if (str_trim(piece).len > 0)
                header_add_item(list, str_trim(piece), arena);
        }
        return true;
    }
    json_each (item, json) {
        if (!json_text(item))
            return false;
        header_add_item(list, str_of(json_text(item)), arena);
    }
    return json_is_array(json);
}

/* NULL if the value is good; otherwise what it should have been. */
static const char *read_header_value(HeaderField field, const Json *json, Arena *arena, HeaderValue *value)
{
    const char *text = json_text(json);
    if (header_field_is_list(field))
        return read_list(json, arena, value) ? NULL : "a list of strings";
    if (header_field_is_text(field)) {
        if (!text && field == HEADER_TRANSACTION_KEY)
            text = json_number(json);
        value->text = str_of(text);
        return text ? NULL : "a string";
    }
    if (field == HEADER_IS_TRANSACTION_END) {
        value->number = json_is_true(json) || text_equal(text, "true");
        return NULL;
    }
    if (json_int64(json, &value->number))
        return NULL;
    if (field == HEADER_COMMIT_TIMESTAMP)
        return time_parse(str_of(text), &value->number) ? NULL : "whole milliseconds or an ISO 8601 time";
    return "a whole number of at most 64 bits";
}

static bool read_header(const Json *json, Arena *arena, Header *header, Err *err)
{
    if (!json_is_object(json))
        return err_set(err, ERR_INPUT, "the " HEADER_KEY " is not an object");
    bool ok = true;
    json_each (item, json) {
        HeaderField field = header_field_named(item->string);
        const Json *inner = json_unwrap(item);
        if (field == HEADER_OTHER || json_is_null(inner))
            continue;
        HeaderValue value = {.present = true};
        const char *expected = read_header_value(field, inner, arena, &value);
        if (header->values[field].present)
            ok = ok && err_set(err, ERR_INPUT, "the " HEADER_KEY " has %s twice", header_field_name(field));
        else if (expected)
            ok = ok && err_set(err, ERR_INPUT, "%s is not %s", header_field_name(field), expected);
        else
            header->values[field] = value;
    }
    return ok;
}

static bool comes_from_pubsub(const Header *header)
{
    const HeaderValue *changed = &header->values[HEADER_CHANGED_FIELDS];
    return header->values[HEADER_NULLED_FIELDS].present || header->values[HEADER_DIFF_FIELDS].present ||
           (changed->count > 0 && bitmap_is_meant(changed->items[0]));
}

static Raw raw_of(const Member *member, Arena *arena)
{
    if (!member->value)
        return (Raw){RAW_NULL, str_of("")};
    const char *diff = json_diff_text(member->value);
    Raw raw = diff ? (Raw){RAW_DIFF, str_of(diff)} : raw_from_json(member->value, arena);
    int64_t days;
    if (raw.kind == RAW_TEXT && (member->marks & MARK_DIFF))
        raw.kind = RAW_DIFF;
    if (member->counts_days && raw.kind == RAW_NUMBER && json_int64(member->value, &days) && days > -MOST_DAYS &&
        days < MOST_DAYS)
        raw.text = value_str(value_from_int64(DAYS(days), arena));
    raw.text.data = arena_text(arena, raw.text);
    return raw_as_declared(raw, member->type, arena);
}

static void add_field(Listing *listing, const Member *member)
{
    ChangeField *field = &listing->fields[listing->count++];
    *field = (ChangeField){member->path, member->type, member->is_hash, raw_of(member, listing->arena)};
    listing->has_diff |= field->value.kind == RAW_DIFF;
}

static bool is_named(const Member *member)
{
    return (member->marks & MARK_CLEARS) != 0;
}

/* Among padding nulls, a compound that changedFields names stands for all of its parts only if no part is named. */
static bool names_every_part(const Listing *listing, const Member *compound)
{
    if (compound->marks != MARK_CHANGED || !listing->pads_with_nulls || !compound->is_object)
        return is_named(compound);
    for (const Member *part = compound->parts.first; part; part = part->next) {
        if (is_named(part))
            return false;
    }
    return true;
}

static void list_member(Listing *listing, const Member *member)
{
    bool lists_nulls = listing->lists_all_nulls || names_every_part(listing, member);
    bool has_declared_parts = false;
    for (const Member *part = member->parts.first; part; part = part->next)
        has_declared_parts |= part->declared;
    bool is_only_compound = member->is_object || (has_declared_parts && !member->declared);
    bool only_holds_parts = member->implied && !is_named(member);
    if (member->value || (lists_nulls && !is_only_compound && !only_holds_parts))
        add_field(listing, member);
    for (const Member *part = member->parts.first; part; part = part->next) {
        if (!part->hidden && (part->value || is_named(part) || (lists_nulls && !only_holds_parts)))
            add_field(listing, part);
    }
}

static bool list_fields(const JsonBody *body, const Header *header, Change *change, Err *err)
{
    Listing listing = {
        .arena = body->arena,
        .is_update = change->type == CHANGE_UPDATE,
        .pads_with_nulls = body->is_flattened || comes_from_pubsub(header),
        .fields = arena_alloc(body->arena, body->count * sizeof *listing.fields),
    };
    /* A padded payload without a single null has had its nulls dropped. */
    if (listing.is_update)
        listing.lists_all_nulls = !listing.pads_with_nulls && header->values[HEADER_CHANGED_FIELDS].count == 0;
    else
        listing.lists_all_nulls = body->payload->lists_empty_fields || (listing.pads_with_nulls && body->has_null);
    for (const Member *member = body->members.first; member; member = member->next) {
        if (!member->hidden)
            list_member(&listing, member);
    }
    if (listing.has_diff && !listing.is_update)
        return err_set(err, ERR_INPUT, "the event holds a text diff, which only an UPDATE can");
    change->fields = listing.fields;
    change->field_count = listing.count;
    change->lists_empty_fields = !listing.is_update && listing.lists_all_nulls;
    return true;
}

bool json_event_decode(const JsonPayload *payload, Arena *arena, Change *change, Err *err)
{
    assert(payload->json);
    assert(!change->object && change->field_count == 0);
    Header header = {0};
    Err later;
    bool ok = read_header(json_unwrap(json_get(payload->json, HEADER_KEY)), arena, &header, err);
    ok &= header_to_change(&header, arena, change, ok ? err : &later);
    if (!ok || !change_has_fields(change))
        return ok;
    JsonBody body = {.payload = payload, .arena = arena};
    ok = json_body_read(&body, err) && (change->type != CHANGE_UPDATE || json_body_mark(&body, &header, err)) &&
         json_body_declare(&body, err) && list_fields(&body, &header, change, err);
    map_free(&body.by_path);
    return ok;
}
