/* What a read asks for: which object, fields and records, and from where it resumes. A read only borrows it. */
#pragma once

#include "base/time/timestamp.h"
#include "schema/value.h"

enum { READ_BULK_FROM_ROWS = 10000, READ_MAX_IDS = 2000 };

/* So many queries can share one API call. */
enum { READ_MAX_GATHERED = 5 };

/* The cursor of a read that starts over, and so brings again what it has brought. */
#define READ_CURSOR_START "start"

typedef struct {
    const char *name;
    FieldType type;
} ReadField;

typedef struct {
    const char *object;
    const ReadField *fields; /* the first is Id; none is named twice */
    size_t field_count;

    /* SOQL of the user's, with balanced quotes and parentheses, or NULL. No record that fails it is returned. */
    const char *condition;

    /* Which records: these ids, if there are any. One that is not returned has been denied by queryAll too. */
    StrList ids;
    /* Otherwise those whose stamp_field lies in the window, both ends included. TIME_NONE leaves an end open. */
    const char *stamp_field;
    Millis from, until;

    /* From a page of an earlier attempt at the same read, or NULL. If it is no longer good, the read starts over. */
    const char *cursor;

    /* For a read that takes turns. */
    bool may_not_make_job;
    Millis job_age; /* how long the cursor's Bulk job has been waited for */
} ReadSpec;
