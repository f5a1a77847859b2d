/* A packed entry is a PackedEntry, the ids, the header's texts with their terminators, a rejection's payload, and then
 * each field's PackedField and text. The smaller these are, the more events share a commit in the same memory. */
#include "engine/stream/entry.h"

#include <assert.h>

typedef struct {
    Object *object;
    Millis commit_at;
    int64_t commit_number, sequence_number;
    uint32_t payload_len, field_count;
    uint8_t id_count, type, scope;
    bool whole_object : 1, lists_empty_fields : 1, continues : 1, payload_is_digest : 1;
    bool has_key : 1, has_user : 1, has_rejection : 1;
} __attribute__((packed)) PackedEntry;

typedef struct {
    Binding *binding;
    uint32_t len;
    uint8_t kind, form;
} __attribute__((packed)) PackedField;

static_assert(ENTRY_MAX_IDS <= UINT8_MAX, "id_count is a byte");

static void add_text(Buf *out, const char *text)
{
    if (text)
        buf_add(out, text, strlen(text) + 1);
}

static void add_field(Buf *out, const BoundValue *field)
{
    Str text = field->value.text;
    PackedField packed = {field->binding, (uint32_t)text.len, (uint8_t)field->value.kind, (uint8_t)field->form};

    assert(text.len <= UINT32_MAX);
    buf_add(out, &packed, sizeof packed);
    buf_add(out, text.data, text.len);
}

void entry_pack(const Entry *entry, const char *const *ids, Buf *out)
{
    PackedEntry packed = {.object = entry->object,
                          .commit_at = entry->version.commit_at,
                          .commit_number = entry->version.commit_number,
                          .sequence_number = entry->version.sequence_number,
                          .payload_len = (uint32_t)entry->payload.len,
                          .field_count = (uint32_t)entry->field_count,
                          .id_count = (uint8_t)entry->id_count,
                          .type = (uint8_t)entry->type,
                          .scope = (uint8_t)entry->scope,
                          .whole_object = entry->whole_object,
                          .lists_empty_fields = entry->lists_empty_fields,
                          .continues = entry->continues,
                          .payload_is_digest = entry->payload_is_digest,
                          .has_key = entry->version.transaction_key != NULL,
                          .has_user = entry->version.commit_user != NULL,
                          .has_rejection = entry->rejection != NULL};

    assert(entry->id_count <= ENTRY_MAX_IDS && entry->payload.len <= UINT32_MAX && (entry->object || entry->rejection));
    buf_add(out, &packed, sizeof packed);
    for (size_t i = 0; i < entry->id_count; i++)
        buf_add(out, ids[i], ID_SIZE);
    add_text(out, entry->version.transaction_key);
    add_text(out, entry->version.commit_user);
    add_text(out, entry->rejection);
    buf_add(out, entry->payload.data, packed.payload_len);
    for (size_t i = 0; i < entry->field_count; i++)
        add_field(out, &entry->fields[i]);
}

static const char *take(const char **rest, size_t len)
{
    *rest += len;
    return *rest - len;
}

static const char *take_text(const char **rest)
{
    return take(rest, strlen(*rest) + 1);
}

Entry entry_unpack_header(Str packed)
{
    PackedEntry head;
    const char *rest = packed.data;

    assert(packed.len >= sizeof head);
    memcpy(&head, take(&rest, sizeof head), sizeof head);

    Entry entry = {.object = head.object,
                   .type = (ChangeType)head.type,
                   .scope = (EntryScope)head.scope,
                   .version = {NULL, NULL, head.commit_at, head.commit_number, head.sequence_number},
                   .whole_object = head.whole_object,
                   .lists_empty_fields = head.lists_empty_fields,
                   .continues = head.continues,
                   .id_count = head.id_count,
                   .field_count = head.field_count,
                   .payload_is_digest = head.payload_is_digest};
    entry.ids = (const void *)take(&rest, entry.id_count * ID_SIZE);
    entry.version.transaction_key = head.has_key ? take_text(&rest) : NULL;
    entry.version.commit_user = head.has_user ? take_text(&rest) : NULL;
    entry.rejection = head.has_rejection ? take_text(&rest) : NULL;
    entry.payload = (Str){rest, head.payload_len};
    return entry;
}

Entry entry_unpack(Str packed, Arena *arena)
{
    Entry entry = entry_unpack_header(packed);
    const char *rest = entry.payload.data + entry.payload.len;
    BoundValue *fields = arena_alloc(arena, entry.field_count * sizeof *fields);

    for (size_t i = 0; i < entry.field_count; i++) {
        PackedField field;

        memcpy(&field, take(&rest, sizeof field), sizeof field);
        fields[i] = (BoundValue){
            field.binding, {(RawKind)field.kind, {take(&rest, field.len), field.len}}, (ValueForm)field.form};
    }
    assert(rest == packed.data + packed.len);
    entry.fields = fields;
    return entry;
}
