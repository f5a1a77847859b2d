/* An event that waits to be applied: bound to its object, projected, and packed for a spool. Packed
 * entries hold pointers, so they mean nothing outside this process. */
#pragma once

#include "engine/mirror.h"
#include "schema/projection.h"
#include "state/deleted.h"

/* A merged event with more ids is cut into several entries, so that it can be applied in bounded memory. */
enum { ENTRY_MAX_IDS = 50 };

/* What its object's row filter makes of an event. */
typedef enum {
    ENTRY_UNFILTERED,
    ENTRY_IF_STORED,     /* it cannot change whether a record matches, so it concerns only a row that is stored */
    ENTRY_NEEDS_VERDICT, /* it can, so none of its values is kept, and the org is asked */
} EntryScope;

typedef struct {
    Object *object; /* NULL for a rejection of no mirrored object */
    ChangeType type;
    EntryScope scope;
    RowVersion version;
    bool whole_object, lists_empty_fields;
    bool continues;             /* it is a further piece of the entry before it */
    const char (*ids)[ID_SIZE]; /* once it is unpacked */
    size_t id_count;
    const BoundValue *fields;
    size_t field_count;

    const char *rejection; /* why the event could not be decoded, or NULL */
    Str payload;           /* of a rejection */
    bool payload_is_digest;
} Entry;

/* An object that never got its table is loaded whole when it does. */
static inline bool entry_has_table(const Entry *entry)
{
    return entry->object && object_has_table(entry->object);
}

/* `ids` has the entry's id_count. */
void entry_pack(const Entry *entry, const char *const *ids, Buf *out);

/* Both borrow from `packed`. The header is all but `fields`. */
Entry entry_unpack_header(Str packed);
Entry entry_unpack(Str packed, Arena *arena);
