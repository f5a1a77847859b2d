/* The ChangeEventHeader as either encoding spells it, and the checks that make it part of a Change. */
#pragma once

#include <assert.h>

#include "events/change.h"

#define HEADER_KEY "ChangeEventHeader"
#define OVERFLOW_ID "000000000000000AAA"

/* Texts, then numbers, then lists, each in the order in which Salesforce sends them. */
typedef enum {
    HEADER_ENTITY_NAME,
    HEADER_CHANGE_TYPE,
    HEADER_CHANGE_ORIGIN,
    HEADER_TRANSACTION_KEY,
    HEADER_COMMIT_USER,
    HEADER_SEQUENCE_NUMBER,
    HEADER_COMMIT_TIMESTAMP,
    HEADER_COMMIT_NUMBER,
    HEADER_IS_TRANSACTION_END,
    HEADER_RECORD_IDS,
    HEADER_NULLED_FIELDS,
    HEADER_DIFF_FIELDS,
    HEADER_CHANGED_FIELDS,
    HEADER_OTHER, /* a field that means nothing to us */
} HeaderField;

typedef struct {
    bool present;
    Str text;
    int64_t number;
    Str *items;
    size_t count, capacity;
} HeaderValue;

/* Start it zeroed. */
typedef struct {
    HeaderValue values[HEADER_OTHER];
} Header;

/* What the header's three lists say of a field. */
enum { MARK_NULLED = 1, MARK_DIFF = 2, MARK_CHANGED = 4, MARK_CLEARS = MARK_NULLED | MARK_CHANGED };

static inline unsigned header_list_mark(HeaderField list)
{
    assert(list >= HEADER_NULLED_FIELDS && list <= HEADER_CHANGED_FIELDS);
    return 1U << (list - HEADER_NULLED_FIELDS);
}

static inline bool header_field_is_text(HeaderField field)
{
    return field < HEADER_SEQUENCE_NUMBER;
}

static inline bool header_field_is_list(HeaderField field)
{
    return field >= HEADER_RECORD_IDS && field < HEADER_OTHER;
}

/* Ignores case, because Salesforce's own manual does. */
HeaderField header_field_named(const char *name);
const char *header_field_name(HeaderField field);

void header_add_item(HeaderValue *list, Str item, Arena *arena);

/* Copies all that is valid into the change, even when it fails over something else. */
bool header_to_change(const Header *header, Arena *arena, Change *change, Err *err);

/* Whether the body of this change means anything. */
bool change_has_fields(const Change *change);

/* False for the parts of compounds that only Salesforce uses. */
bool change_part_is_mirrored(const char *name);

/* A date or time as canonical text. Anything else, and what does not fit the type, is returned as it is. */
Raw raw_as_declared(Raw raw, FieldType type, Arena *arena);
