/* _sfmirror_notice: conditions that only the writer can see, kept where `status` finds them. */
#pragma once

#include "sinks/sink.h"

typedef enum { SEVERITY_WARNING, SEVERITY_PROBLEM } Severity;

/* Its code, object and subject are its key. Its texts hold no secret and no record contents. */
typedef struct {
    const char *code;    /* stable, for scripts */
    const char *object;  /* NULL if it concerns the whole mirror */
    const char *subject; /* tells apart those of one code and object, such as a field; may be NULL */
    Severity severity;   /* a problem makes `status` exit 1 */
    const char *message, *hint;
    Millis since;
} Notice;

/* In order of their keys; none where there is no mirror, or one of format 1. */
bool notice_rows_load(Sink *sink, Arena *arena, Notice **notices, size_t *count, Err *err);

/* Adds the notice, or rewrites the one with its key, which keeps its `since`. */
bool notice_row_save(Sink *sink, const Notice *notice, Err *err);
bool notice_row_remove(Sink *sink, const Notice *notice, Err *err);
