/* What an object looks like, from Salesforce's describe. */
#pragma once

#include "base/arena.h"
#include "base/json/json.h"
#include "schema/type.h"

/* On a deleted record that lost a merge, the id of the winner. */
#define MERGED_INTO_FIELD "MasterRecordId"

/* The stamp that every change moves. */
#define SYSTEM_STAMP_FIELD "SystemModstamp"

typedef struct {
    const char *value;
    const char *label; /* may be NULL */
    bool active;
} PicklistValue;

/* What the catalogue and `check` tell of a field. Each may be NULL. */
typedef struct {
    const char *help, *formula_text;
    const char *reference_to; /* API names, with commas */

    /* Only a describe's fields have these. */
    const char *relationship, *refers_to; /* of a reference: its name in paths, and its first object */
    const PicklistValue *picklist;
    size_t picklist_count;
} FieldNotes;

typedef struct {
    const char *name;
    const char *label;       /* may be NULL */
    const char *type_name;   /* Salesforce's, such as "currency" */
    const char *compound;    /* the compound that it is a part of, or NULL; never its own name */
    const char *hashed_with; /* the key's fingerprint if it is stored as a hash, and `type` is then text; or NULL */
    FieldType type;
    int length;    /* of text, in characters; 0 if it is not known */
    bool derived;  /* events do not keep it current: SystemModstamp, formulas, LastActivityDate and the like */
    bool formula;  /* derived whatever an event schema says; known only from a describe */
    bool required; /* every record has a value */
    const FieldNotes *notes; /* NULL if it has none, as most do: read them with field_notes */
} Field;

typedef struct {
    Arena arena;
    const char *name;
    const char *key_prefix; /* the first three characters of its ids, or NULL */
    const char *label;      /* may be NULL */
    Field *fields; /* those that are mirrored, other than Id and IsDeleted: no compound, base64 or per-user field */
    size_t field_count;
    Field *per_user_fields; /* LastViewedDate and LastReferencedDate, where it has them. They are never read */
    size_t per_user_field_count;
    bool queryable, updateable;
    bool has_is_deleted;
    /* The times that tell that a row changed and that a query may filter by, best first: SystemModstamp,
     * LastModifiedDate, and for rows that are only ever added, the time of that, such as CreatedDate or LoginTime. */
    StrList stamps;
    const char *stamp_field; /* the first of them, or NULL */
} Describe;

FieldNotes field_notes(const Field *field);

/* For Field.notes: a copy that borrows the texts, or NULL if they say nothing. */
const FieldNotes *field_notes_keep(FieldNotes notes, Arena *arena);

/* The type of its values in the org, even if they are stored hashed. */
FieldType field_source_type(const Field *field);

/* The type to read the field as: that, or TYPE_ANY. */
FieldType field_read_type(const Field *field);

/* Whether this is a describe, bare or inside a compositeResponse or the sf CLI's result. */
bool describe_recognize(const Json *json);

/* Fails with ERR_INPUT. Keys other than the names and types may be missing. */
Describe *describe_parse(const Json *json, Err *err);
void describe_free(Describe *describe);

/* Marks as derived each standard field that the event schema lacks. `paths` are the schema's leaves, such as Phone and
 * BillingAddress.City. A person's Name counts as carried, because it is joined from its parts.
 * A standard field that the schema has stops being derived, unless it is a formula, SystemModstamp, or known to
 * change unannounced. */
void describe_mark_uncarried(Describe *describe, StrList paths);

/* The type of a standard audit field (CreatedDate, LastModifiedById, OwnerId and the like), or TYPE_UNKNOWN. */
FieldType describe_audit_field_type(const char *name);

/* False for Id and IsDeleted, which every table has anyway, and for the per-user fields. */
bool describe_is_mirrored_name(const char *name);

bool describe_is_per_user_name(const char *name);
