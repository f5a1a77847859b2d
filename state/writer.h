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
