/* Finds the members of a JSON payload that its header's lists name: by name, or by bitmap. Without the schema a bitmap
 * can only be read against the order of the keys, which is believed only while the values bear it out. */
#include "events/json/marks.h"

#include "events/avro/layout.h"

/* The top-level members by their position in the schema, in which the header is 0. */
typedef struct {
    Member **members;
    size_t count;
} KeyOrder;

static bool ambiguous(const char *cause, Err *err)
{
    err_record(err, ERR_INPUT, 0, "the header's bitmaps are ambiguous: %s", cause);
    return err_hint(err, "record events with their keys in order and their nulls kept; or record their schema id and "
                         "pass --schemas");
}

/* A name that is missing from the payload is a null if nulledFields says so, or if its compound is null. */
static bool mark_name(JsonBody *body, Str path, unsigned mark, Err *err)
{
    Member *member = json_body_find(body, path);
    if (!member && path.len > 0) {
        const char *dot = memchr(path.data, '.', path.len);
        Str top = {path.data, dot ? (size_t)(dot - path.data) : path.len};
        Member *parent = dot ? json_body_find(body, top) : NULL;
        if (parent && parent->value)
            return true;
        if (mark != MARK_NULLED && !(parent && member_is_null(parent) && !parent->implied))
            return true;
        member = parent ? parent : json_body_imply(body, NULL, top, err);
        if (member && dot)
            member = json_body_imply(body, member, (Str){dot + 1, path.len - top.len - 1}, err);
        if (!member)
            return false;
    }
    if (member)
        member->marks |= mark;
    return true;
}

static bool mark_by_schema(JsonBody *body, Bitmap *bitmap, unsigned mark, Err *err)
{
    const AvroSchema *schema = body->payload->schema;
    for (size_t position; bitmap_next(bitmap, &position);) {
        const AvroSlot *slot = avro_schema_slot_at(schema, bitmap, position, err);
        if (!slot || ((slot->is_leaf || slot->record) && !mark_name(body, str_of(slot->path), mark, err)))
            return false;
    }
    return true;
}

static bool keys_ascend(const Json *object)
{
    json_each (item, object) {
        if (item->next && strcmp(item->string, item->next->string) > 0)
            return false;
    }
    return true;
}

static bool read_key_order(JsonBody *body, KeyOrder *order, Err *err)
{
    const Json *json = body->payload->json;
    if (!body->header_is_first || body->is_flattened ||
        (keys_ascend(json) && keys_ascend(json_unwrap(json_get(json, HEADER_KEY)))))
        return ambiguous("the keys are not in the schema's order", err);
    order->members = arena_calloc(body->arena, body->count + 1, sizeof(Member *));
    order->count = 1;
    for (Member *member = body->members.first; member && !member->implied; member = member->next)
        order->members[order->count++] = member;
    return true;
}

static bool mark_by_key_order(JsonBody *body, KeyOrder *order, Bitmap *bitmap, unsigned mark, Err *err)
{
    size_t position;
    if (!bitmap_next(bitmap, &position))
        return true;
    if (!order->members && !read_key_order(body, order, err))
        return false;
    Member *member = order->count > 1 ? order->members[1] : NULL;
    size_t at = 1;
    if (bitmap->parent != BITMAP_TOP_LEVEL) {
        member =
            bitmap->parent > 0 && bitmap->parent < order->count ? order->members[bitmap->parent]->parts.first : NULL;
        at = 0;
    }
    do {
        for (; member && at < position; at++)
            member = member->next;
        if (!member || member->implied)
            return ambiguous("they name a field for which the event has no key", err);
        if (at == position)
            member->marks |= mark;
    } while (bitmap_next(bitmap, &position));
    return true;
}

typedef struct {
    bool impossible;    /* a value is said to be null, or to be a diff, and is not */
    bool changed_null;  /* a null is said to have changed, but not to have been cleared */
    bool unnamed_value; /* which may also be an enriched field */
} Doubts;

static void collect_doubts(const Member *first, bool parent_named, Doubts *doubts)
{
    for (const Member *member = first; member; member = member->next) {
        bool looks_like_diff =
            json_diff_text(member->value) || str_starts_with(str_of(json_text(member->value)), "---");
        doubts->impossible |= (member->marks & MARK_NULLED) && member->value;
        doubts->impossible |= (member->marks & MARK_DIFF) && !looks_like_diff;
        doubts->changed_null |= member->marks == MARK_CHANGED && member_is_null(member);
        doubts->unnamed_value |= member->value && !member->marks && !parent_named;
        collect_doubts(member->parts.first, member->marks != 0, doubts);
    }
}

static bool mark_entry(JsonBody *body, KeyOrder *order, Str entry, unsigned mark, Err *err)
{
    Bitmap bitmap;
    if (!bitmap_is_meant(entry))
        return mark_name(body, entry, mark, err);
    if (!bitmap_parse(entry, &bitmap, err))
        return false;
    return body->payload->schema ? mark_by_schema(body, &bitmap, mark, err)
                                 : mark_by_key_order(body, order, &bitmap, mark, err);
}

bool json_body_mark(JsonBody *body, const Header *header, Err *err)
{
    KeyOrder order = {0};
    for (HeaderField field = HEADER_NULLED_FIELDS; field <= HEADER_CHANGED_FIELDS; field++) {
        const HeaderValue *list = &header->values[field];
        for (size_t i = 0; i < list->count; i++) {
            if (!mark_entry(body, &order, list->items[i], header_list_mark(field), err))
                return err_wrap(err, "%s", header_field_name(field));
        }
    }
    Doubts doubts = {0};
    if (order.members)
        collect_doubts(body->members.first, false, &doubts);
    if (doubts.impossible || (doubts.changed_null && doubts.unnamed_value))
        return ambiguous("they contradict the values, as happens when keys were moved or nulls dropped", err);
    return true;
}
