/* A change event, with nothing left of the transport that brought it. */
#pragma once

#include "schema/name.h"
#include "schema/value.h"

/* Above anything that Salesforce sends: its events stop at 1 MB. */
enum { EVENT_MAX_BYTES = 16 << 20, EVENT_MAX_FIELDS = 10000, TRANSACTION_KEY_MAX = 255 };

typedef enum {
    CHANGE_CREATE,
    CHANGE_UPDATE,
    CHANGE_DELETE,
    CHANGE_UNDELETE,
    CHANGE_GAP_CREATE,
    CHANGE_GAP_UPDATE,
    CHANGE_GAP_DELETE,
    CHANGE_GAP_UNDELETE,
    CHANGE_GAP_OVERFLOW,
    CHANGE_UNKNOWN,
    CHANGE_TYPE_COUNT,
} ChangeType;

/* As Salesforce spells it: "GAP_UPDATE". */
const char *change_type_name(ChangeType type);

/* In a line of `tail`, the type of a value that is a hash. */
#define HASH_TYPE_NAME "hash"

typedef struct {
    const char *path; /* Phone, or BillingAddress.City for a compound's part; each name in it is an API name */
    FieldType type;   /* as the event's schema declares it, or TYPE_UNKNOWN */
    bool is_hash;     /* `tail` has hashed the value already */
    Raw value;        /* a date or time whose type is declared is canonical text */
} ChangeField;

typedef struct {
    const char *object;
    ChangeType type;
    const char *const *ids; /* 18 characters each, and distinct; none if whole_object */
    size_t id_count;
    bool whole_object; /* an overflow or a wildcard id: any record may have changed */

    const char *transaction_key;
    int64_t sequence_number;
    Millis commit_at;
    int64_t commit_number;   /* 0 if absent */
    const char *commit_user; /* may be NULL */
    const char *origin;      /* may be NULL */
    bool ends_transaction;

    const char *schema_id; /* may be NULL */
    const char *replay_id; /* decimal, or lower-case hex for Pub/Sub's bytes; may be NULL */

    /* On UPDATE, an unchanged field is not listed, and RAW_NULL means cleared; a null at a compound's own path clears
     * all of its parts. On CREATE and UNDELETE, empty fields are listed, as RAW_NULL, only if lists_empty_fields,
     * which says that these are all the fields of the event's schema. Other types have no fields. */
    const ChangeField *fields;
    size_t field_count;
    bool lists_empty_fields;
} Change;
