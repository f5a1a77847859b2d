/* An event that waits to be applied: bound to its object, stripped of excluded fields, and packed for a spool. Packed
 * entries hold pointers, so they mean nothing outside this process. */
#pragma once

#include "engine/mirror.h"
#include "sinks/state_deleted.h"

/* A merged event with more ids is cut into several entries, so that any entry fits one chunk of writes. */
enum { ENTRY_MAX_IDS = 50 };

typedef struct {
    Binding *binding;
    Raw value;
} EntryField;

typedef struct {
    Object *object; /* NULL for a rejection of no mirrored object */
    ChangeType type;
    RowVersion version;
    bool whole_object, lists_empty_fields;
    bool continues; /* it is a further piece of the entry before it */
    const char *const *ids;
    size_t id_count;
    const EntryField *fields;
    size_t field_count;

    const char *rejection; /* why the event could not be decoded, or NULL */
    Str payload;           /* of a rejection */
} Entry;

void entry_pack(const Entry *entry, Buf *out);

/* The entry lives in the arena. */
Entry entry_unpack(Str packed, Arena *arena);

int64_t entry_sequence_number(Str packed);
