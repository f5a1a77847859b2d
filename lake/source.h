/* Which of the mirror's tables are published, with what key and columns. Nothing else in lake/ knows of objects,
 * shapes, history or erasure. */
#pragma once

#include "lake/delta/manifest.h"
#include "sinks/sink.h"

typedef struct {
    const char *name; /* in SQL, and of its folder in the lake */
    const char *object;
    DeltaColumn *columns; /* each with the type that it has until a number needs a wider one */
    size_t column_count;
    size_t key, stamp; /* among the columns */
    size_t version;    /* the rest of a history table's key; else NO_COLUMN */
    Millis erased_at;  /* when a record was last erased from it or a column cleared, or TIME_NONE */
} SourceTable;

typedef struct {
    Arena arena;
    const char *mirror; /* tells this mirror from any other, and survives a restore */
    SourceTable *tables;
    size_t count, capacity;
} Source;

/* The tables of these objects, or of all. It lists only the columns that exist, and no table that is gone. Fails with
 * ERR_USAGE for an object that is not mirrored. Free it either way. */
bool source_load(Sink *sink, StrList objects, Source *out, Err *err);
void source_free(Source *source);

/* Inside the snapshot that it was loaded in: keeps the table's columns as they are until source_release. A change of
 * columns shows through a snapshot, so one that came meanwhile is LAKE_OVERTAKEN. Release it even after a failure. */
bool source_hold(Sink *sink, const SourceTable *table, Err *err);
bool source_release(Sink *sink, Err *err);
