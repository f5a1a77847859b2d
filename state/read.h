/* The reads of the org that are owed, what each running one has met, and what other commands ask a writer to read. */
#pragma once

#include "sinks/sink.h"

typedef enum {
    READ_LOAD,
    READ_COLUMN_LOAD,
    READ_AUDIT,
    READ_POLL,     /* the routine read of an object that no replay id covers */
    READ_CATCH_UP, /* the same read, when changes are known to have been missed */
    READ_REFRESH,
    READ_RECHECK,    /* a refresh, when deletes are known to have been missed */
    READ_SPOT_CHECK, /* a sample of whole rows, which is only compared */
    READ_REPAIR,     /* never stored: the repair queue stands for it */
} ReadKind;

const char *read_kind_name(ReadKind kind);

/* A row of _sfmirror_read. It owns its texts. */
typedef struct {
    int64_t number;
    char *object;
    ReadKind kind;
    Millis requested_at; /* Salesforce's time; TIME_NONE until the read starts */
    char *fields;        /* what was asked for, as Name:type,Name:type */
    Millis window_from, window_until;
    char *resume_at;
    bool into_empty; /* there was no row or tombstone when it was requested */
    bool allow_mass_delete;
    int64_t rows_read, rows_total;
} ReadTask;

ReadTask read_task_new(int64_t number, const char *object, ReadKind kind);
void read_task_free(ReadTask *task);

/* In order of number. Free each task, and the array. */
bool read_tasks_load(Sink *sink, ReadTask **tasks, size_t *count, Err *err);
bool read_task_save(Sink *sink, const ReadTask *task, Err *err);
bool read_task_delete(Sink *sink, const ReadTask *task, Err *err);

/* The marks of an object's running read: records changed since it was requested, and records that it returned. */
bool touched_add(Sink *sink, const char *object, const Str *ids, size_t count, Err *err);
bool touched_among(Sink *sink, const char *object, const Str *ids, size_t count, Arena *arena, StrList *touched,
                   Err *err);
bool seen_add(Sink *sink, const char *object, const Str *ids, size_t count, Err *err);
bool read_marks_clear(Sink *sink, const char *object, Err *err);

/* How many of the table's rows are neither seen, touched nor flagged as deleted. */
bool read_count_absent(Sink *sink, const Table *table, int64_t *count, Err *err);

typedef struct {
    const char *object;
    bool full, allow_mass_delete;
} BackfillRequest;

bool backfill_requests_add(Sink *sink, const BackfillRequest *request, Err *err);
bool backfill_requests_exist(Sink *sink, bool *any, Err *err);

/* Removes them all, inside a transaction. */
bool backfill_requests_take(Sink *sink, Arena *arena, BackfillRequest **requests, size_t *count, Err *err);
