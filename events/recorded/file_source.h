/* Reads recorded events from a file or a pipe, in any known envelope, in bounded memory. */
#pragma once

#include "base/cancel.h"
#include "events/recorded/schema_dir.h"

typedef struct FileSource FileSource;

/* "-" is standard input. `schemas` may be NULL. Fails with ERR_INPUT. */
FileSource *file_source_open(const char *path, const SchemaDir *schemas, const Cancel *cancel, Err *err);
void file_source_close(FileSource *source);

typedef enum {
    FILE_EVENT,
    FILE_BAD_EVENT, /* err says why; the next call goes on behind it */
    FILE_QUIET,     /* a pipe gave nothing for `wait`, between events; or `cancel` was raised */
    FILE_END,
    FILE_FAILED, /* err says why; there is no way to go on */
} FileStep;

typedef struct {
    Change change;            /* for a bad event, as much as event_decode gives on failure */
    const AvroSchema *schema; /* the event's, where it is known */
    Str text;                 /* the input that it came from; at most EVENT_MAX_BYTES */
    const char *place;        /* file:line */
} FileEvent;

/* *event is valid until the next call. Errors are ERR_INPUT and start with file:line. `wait` may be TIME_NEVER. */
FileStep file_source_next(FileSource *source, Millis wait, FileEvent *event, Err *err);
