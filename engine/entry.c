/* A packed entry is the struct itself, its fields' structs, and then all texts, each terminated. */
#include "engine/entry.h"

static void add_text(Buf *out, const char *text)
{
    if (text)
        buf_add(out, text, strlen(text) + 1);
}

void entry_pack(const Entry *entry, Buf *out)
{
    buf_add(out, entry, sizeof *entry);
    buf_add(out, entry->fields, entry->field_count * sizeof *entry->fields);
    add_text(out, entry->version.transaction_key);
    add_text(out, entry->version.commit_user);
    add_text(out, entry->rejection);
    for (size_t i = 0; i < entry->id_count; i++)
        buf_add(out, entry->ids[i], ID_SIZE);
    for (size_t i = 0; i < entry->field_count; i++)
        buf_add(out, entry->fields[i].value.text.data, entry->fields[i].value.text.len);
    buf_add(out, entry->payload.data, entry->payload.len);
}

static const char *take(char **rest, size_t len)
{
    *rest += len;
    return *rest - len;
}

/* A pointer that was packed says only whether there was a text. */
static void take_text(const char **text, char **rest)
{
    if (*text)
        *text = take(rest, strlen(*rest) + 1);
}

Entry entry_unpack(Str packed, Arena *arena)
{
    Entry entry;
    size_t rest_len = packed.len - sizeof entry;
    char *rest = memcpy(arena_alloc(arena, rest_len), packed.data + sizeof entry, rest_len);
    EntryField *fields = (void *)rest;

    memcpy(&entry, packed.data, sizeof entry);
    rest += entry.field_count * sizeof *fields;
    take_text(&entry.version.transaction_key, &rest);
    take_text(&entry.version.commit_user, &rest);
    take_text(&entry.rejection, &rest);

    const char **ids = arena_alloc(arena, entry.id_count * sizeof *ids);
    for (size_t i = 0; i < entry.id_count; i++)
        ids[i] = take(&rest, ID_SIZE);
    for (size_t i = 0; i < entry.field_count; i++)
        fields[i].value.text.data = take(&rest, fields[i].value.text.len);
    entry.payload.data = rest;
    entry.ids = ids;
    entry.fields = fields;
    return entry;
}

int64_t entry_sequence_number(Str packed)
{
    int64_t number = 0;

    memcpy(&number, packed.data + offsetof(Entry, version.sequence_number), sizeof number);
    return number;
}
