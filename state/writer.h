/* _sfmirror_writer: who last claimed the mirror, and how it treats deletes. All NULL where there is no mirror. */
#pragma once

#include "sinks/sink.h"

typedef struct {
    const char *command; /* of the latest writer, which may be gone: follow, backfill, apply or verify */
    const char *holder;  /* its host and process id */
    const char *deletes; /* hard or soft */
} WriterRecord;

bool writer_load(Sink *sink, Arena *arena, WriterRecord *out, Err *err);
bool writer_save_deletes(Sink *sink, const char *deletes, Err *err);

/* The mirror's shape; or where none is stored yet, `wanted`, or else the default. Fails with ERR_USAGE if another than
 * the stored one is wanted. NULL wants none. */
bool writer_load_shape(Sink *sink, const Shape *wanted, const Shape **shape, Err *err);
bool writer_save_shape(Sink *sink, const Shape *shape, Err *err);
