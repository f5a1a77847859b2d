/* All that the bookkeeping says of a mirror, read in one snapshot. It reads no mirrored table and no rejected payload,
 * so a monitor's role needs no right to either. */
#pragma once

#include "state/checkpoint.h"
#include "state/lake.h"
#include "state/notice.h"
#include "state/object.h"
#include "state/tables/retired.h"
#include "state/writer.h"

/* What is owed to one object. */
typedef struct {
    int64_t repairs_queued, reads_queued;
    const char *reading;           /* the kind of its first queued read, or NULL */
    int64_t rows_read, rows_total; /* of that read; the total is -1 while it is not known */
    const char *versions_table;    /* NULL unless its history is on */
    int64_t rows_in_doubt;
    int64_t hashed_fields;
} ObjectWork;

/* One object's unresolved rejections. */
typedef struct {
    const char *object; /* NULL for those whose object is not known */
    const char *reason; /* of one of them */
    int64_t count;
} RejectionGroup;

/* A retyped field's earlier column, which something of the user's still uses. */
typedef struct {
    const char *object, *field, *table_name, *column_name;
    const char *successor; /* the column that holds the field now */
    StrList dependents;    /* as sink_dependents gives them */
} OldColumnUse;

typedef struct {
    Arena arena;
    Checkpoint org, apply;
    WriterRecord writer;
    TargetCondition condition;
    ObjectRecord *objects;
    ObjectWork *work; /* one for each object */
    size_t object_count;
    int64_t repairs_queued, reads_queued, rejections_unresolved;
    RejectionGroup *rejections;
    size_t rejection_group_count;
    OldColumnUse *old_columns;
    size_t old_column_count;
    RetiredData *retired;
    size_t retired_count;
    Notice *notices;
    size_t notice_count;
    LakeRecord *lakes;
    size_t lake_count;
} MirrorReport;

/* The sink must have a mirror, and no open transaction. Free the report whether or not this fails. */
bool mirror_report_load(Sink *sink, MirrorReport *out, Err *err);

/* The same, without the columns that no verdict depends on. It is much cheaper where there are many objects. */
bool mirror_report_load_brief(Sink *sink, MirrorReport *out, Err *err);

void mirror_report_free(MirrorReport *report);
