/* Publishes one snapshot of the mirror as Delta tables, or compares it with them. It needs no org, takes no lock that
 * rows are written under, and keeps no state outside the tables. It may be killed, or run twice at once. */
#pragma once

#include "lake/update.h"

typedef struct {
    SinkOptions sink; /* its `cancel` stops the work */
    StrList objects;  /* none for all */
    UpdateOptions update;
    Millis keep;
} PublishOptions;

typedef struct {
    const char *table;
    int64_t version; /* NO_VERSION_YET if the lake has no such table */
    int64_t rows;
    int64_t bytes_written; /* 0 if nothing was committed */
    StrList differences;   /* that a comparison found */
    const Err *failure;    /* of this table alone, or NULL */
} TableOutcome;

typedef struct {
    Arena arena;
    TableOutcome *tables;
    size_t count;
} PublishReport;

/* Both fail if the mirror or the whole store does; a table's own failure is in the report, and the others go on. Free
 * the report either way. lake_publish also notes the outcome in the mirror for `status`, where it may write. */
bool lake_publish(Store *store, const PublishOptions *options, PublishReport *report, Err *err);
bool lake_compare(Store *store, const PublishOptions *options, PublishReport *report, Err *err);

/* The first table's failure, or NULL. */
const Err *publish_report_failure(const PublishReport *report);
void publish_report_free(PublishReport *report);

/* The tables that a publish would write, for those who register them. Free it either way. */
bool lake_list_tables(const PublishOptions *options, Source *out, Err *err);
