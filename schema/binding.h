/* The one flattener: from the paths in events to a table's columns. Each path is worked out once, and again only when
 * the table changes. */
#pragma once

#include "schema/filter.h"
#include "schema/table.h"

typedef struct Binding {
    const char *path;     /* BillingAddress.City */
    const char *field;    /* BillingCity */
    const char *compound; /* BillingAddress, or NULL */
    size_t column;        /* NO_COLUMN while there is none */
    bool allowed;         /* by include and exclude */
    bool is_hashed;       /* by hash, unless its values are ids */
    bool has_parts;       /* the path is a compound's own, so a null there clears the columns of its parts */
    bool is_name_part;    /* of a person's joined Name */
    unsigned revision;    /* of the table that all this holds for */

    /* For whoever evolves the table: an event had a value here for which there was no fitting column. */
    bool wanted;
    FieldType wanted_type; /* as that event declared it */
    unsigned asks;         /* describes since, which did not help */

    bool has_misfit; /* a value here did not fit its column, which has been logged */

    struct Binding *next;
} Binding;

/* One object's. A zeroed Bindings is ready to use; a Binding stays where it is for as long as they live. */
typedef struct {
    Arena arena;
    Map by_path;
    Binding *first;
} Bindings;

Binding *bindings_get(Bindings *bindings, const char *path, const Table *table, const FieldFilter *filter);
void bindings_free(Bindings *bindings);

/* Brings a binding up to date with the table. */
void binding_refresh(Binding *binding, const Table *table, const FieldFilter *filter);

/* Whether a value of this type (TYPE_UNKNOWN: of any) has a column to go into. */
bool binding_is_met(const Binding *binding, const Table *table, FieldType type);
