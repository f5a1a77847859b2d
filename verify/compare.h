/* Compares one record of the org with one row of the mirror. The record goes through the projection first, so
 * it is held against what the writer would have stored of it. No I/O. */
#pragma once

#include "salesforce/read/read.h"
#include "schema/person.h"
#include "schema/projection.h"
#include "verify/report.h"

/* Which fields of an object are compared. A record is a row of a ReadPage, with a value for each of `fields`. */
typedef struct {
    Projection projection;
    ReadField *fields; /* Id, then one for each compared column, then IsDeleted and the stamp as needed */
    size_t field_count;
    size_t *columns; /* COLUMN_IS_DELETED, then the compared columns: after the first, in step with `fields` */
    size_t column_count;
    size_t deleted_at, stamp_at; /* places in `fields`, or NO_COLUMN */
    PersonColumns person;
} Comparison;

/* The written columns that the org still has and the filter allows. It borrows all but the describe. */
Comparison comparison_plan(const Table *table, const Describe *describe, const FieldFilter *filter, Arena *arena);

/* False for NULL, and for a record in the recycle bin. */
bool comparison_has_record(const Comparison *comparison, const Value *record);

/* Hashes that stand for a record or row, so that it can be compared later without keeping its contents. */
typedef struct {
    uint64_t current, person_name, derived;
    bool present;
} Digest;

/* What is remembered of a row that differed. */
typedef struct {
    Digest latest, earlier; /* the org's two most recent readings */
    Millis stamp;           /* of the latest, or TIME_NONE */
    Mismatch mismatch;
    bool known_to_org;    /* if only in the recycle bin */
    bool columns_loading; /* every column that differs is being loaded */
    bool moving;          /* the org's record changed while it was being watched */
    uint16_t column_count, columns[VERIFY_EXAMPLE_FIELDS];
} Suspect;

/* `record` and `row` are NULL where there is none; one flagged as deleted counts as none. Only for a failure does it
 * fill in the latest reading, the stamp and known_to_org. */
Suspect comparison_run(const Comparison *comparison, const Value *record, const Value *row, Arena *scratch);

/* MISMATCH_NONE or MISMATCH_STALE if the row has come to equal either recent reading; else the suspect's mismatch. */
Mismatch comparison_revisit(const Comparison *comparison, const Suspect *suspect, const Value *row);

/* Whether two readings are of one version of the record. Formulas, which may follow the clock, are left out. */
bool suspect_same_reading(const Suspect *a, const Suspect *b);
