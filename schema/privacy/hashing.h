/* The `hash` setting: which fields are stored as a keyed hash, and what that hash is. It is the HMAC-SHA-256, in
 * lower-case hex, of the value as a SQLite column would spell it, so equal values hash alike whatever object, transport
 * or database they belong to. No I/O. */
#pragma once

#include "schema/filter.h"
#include "schema/table.h"

/* Both fail with ERR_USAGE: for a key that is too short, and for a pattern that is malformed or that names a field
 * which no object can have hashed. */
bool hashing_check_key(const char *key, Err *err);
bool hashing_check_pattern(const char *pattern, Err *err);

/* Fails with ERR_USAGE if fields are to be hashed, and there is no key. */
bool hashing_check_has_key(const FieldFilter *filter, Err *err);

/* Borrows the text, which may be NULL for no key. */
HashKey hashing_key_of(const char *text);

/* Whether the field's values are to be hashed. Wildcards pass over what cannot be: ids, and SystemModstamp. */
bool hashing_covers(const FieldFilter *filter, const char *object, const Field *field);

/* Fails with ERR_USAGE if a pattern spells out the name of a field that holds ids. */
bool hashing_check_field(const FieldFilter *filter, const char *object, const Field *field, Err *err);

/* The field as the settings would have it stored. It may be a column's, hashed or not. Borrows from both. */
Field hashing_stored_field(const FieldFilter *filter, const char *object, Field field);

typedef enum {
    HASHING_AGREES,
    HASHING_IS_NEW,        /* the column is in the clear, and the settings hash it */
    HASHING_HAS_OTHER_KEY, /* it is hashed under another key than theirs */
    HASHING_HAS_ENDED,     /* it is hashed, and they no longer ask for that */
} HashingChange;

HashingChange hashing_change_of(const FieldFilter *filter, const char *object, const Column *column);

/* Only a value that is set changes; the hash lives in the arena. `type` is the one that it was converted to. */
Value hashing_value(const HashKey *key, FieldType type, Value value, Arena *arena);
