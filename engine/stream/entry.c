/* A packed entry is the struct itself, the ids, the header's texts with their terminators, a rejection's payload, and
 * then each field's struct and text. */
#include "engine/stream/entry.h"

#include <assert.h>

static void add_text(Buf *out, const char *text)
{
    if (text)
        buf_add(out, text, strlen(text) + 1);
}

void entry_pack(const Entry *entry, const char *const *ids, Buf *out)
{
    assert(entry->id_count <= ENTRY_MAX_IDS && (entry->object || entry->rejection));
    buf_add(out, entry, sizeof *entry);
    for (size_t i = 0; i < entry->id_count; i++)
        buf_add(out, ids[i], ID_SIZE);
    add_text(out, entry->version.transaction_key);
    add_text(out, entry->version.commit_user);
    add_text(out, entry->rejection);
    buf_add(out, entry->payload.data, entry->payload.len);
    for (size_t i = 0; i < entry->field_count; i++) {
        buf_add(out, &entry->fields[i], sizeof(BoundValue));
        buf_add(out, entry->fields[i].value.text.data, entry->fields[i].value.text.len);
    }
}

static const char *take(const char **rest, size_t len)
{
    *rest += len;
    return *rest - len;
}

/* A pointer that was packed says only whether there was a text. */
static void take_text(const char **text, const char **rest)
{
    if (*text)
        *text = take(rest, strlen(*rest) + 1);
}

Entry entry_unpack_header(Str packed)
{
    Entry entry;
    const char *rest = packed.data;

    assert(packed.len >= sizeof entry);
    memcpy(&entry, take(&rest, sizeof entry), sizeof entry);
    entry.ids = (const void *)take(&rest, entry.id_count * ID_SIZE);
    take_text(&entry.version.transaction_key, &rest);
    take_text(&entry.version.commit_user, &rest);
    take_text(&entry.rejection, &rest);
    entry.payload.data = rest;
    entry.fields = NULL;
    return entry;
}

Entry entry_unpack(Str packed, Arena *arena)
{
    Entry entry = entry_unpack_header(packed);
    const char *rest = entry.payload.data + entry.payload.len;
    BoundValue *fields = arena_alloc(arena, entry.field_count * sizeof *fields);

    for (size_t i = 0; i < entry.field_count; i++) {
        memcpy(&fields[i], take(&rest, sizeof *fields), sizeof *fields);
        fields[i].value.text.data = take(&rest, fields[i].value.text.len);
    }
    assert(rest == packed.data + packed.len);
    entry.fields = fields;
    return entry;
}
