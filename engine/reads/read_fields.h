/* Which fields a read asks for, and where they go in the table as it is when the answer comes. */
#pragma once

#include "engine/mirror.h"
#include "salesforce/read/read.h"

typedef struct {
    ReadField *fields;
    size_t field_count;
    size_t *columns;    /* for each field; NO_COLUMN if it is not stored, or its column has changed since */
    size_t is_deleted;  /* which field that is, or NO_COLUMN */
    size_t stamp;       /* likewise */
    size_t merged_into; /* likewise, if it is stored */
} ReadFields;

/* Whether such a read asks for whole rows, and so may insert them. */
bool read_is_of_whole_rows(const ObjectRecord *record, ReadKind kind);

/* The fields for a read, as ReadTask.fields stores them. NULL for a column load that has nothing to load. */
const char *read_fields_choose(const ObjectRecord *record, ReadKind kind, Arena *arena);

/* Those that tell only whether a record exists. Every read starts with them. */
const char *read_fields_of_existence(const ObjectRecord *record);

ReadFields read_fields_parse(const ObjectRecord *record, const char *fields, Arena *arena);
