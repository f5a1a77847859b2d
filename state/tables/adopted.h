/* Statements on a table that another tool made. */
#pragma once

#include "sinks/sink.h"

typedef struct {
    int64_t repeated;  /* rows whose record id an earlier row has too */
    int64_t malformed; /* rows whose record id is not of 18 characters */
} IdFaults;

bool adopted_count_id_faults(Sink *sink, const Table *table, IdFaults *faults, Err *err);

/* The rows that have no record id, because an application inserted them and nothing sent them to Salesforce. */
bool adopted_count_unsent(Sink *sink, const Table *table, int64_t *count, Err *err);

/* Once the table has all of its columns: gives each row a _synced_at and a deleted flag, and makes their companions
 * agree. Only rows that lack any of that are written. */
bool adopted_align_rows(Sink *sink, const Table *table, Err *err);
