/* _sfmirror_erased, the records that are never to be stored again, and _sfmirror_erase_request, in which `erase` leaves
 * its work for the writer. Reads find nothing where the bookkeeping is too old to have them. Writes need a transaction.
 */
#pragma once

#include "schema/privacy/erased_ids.h"
#include "sinks/sink.h"

bool erased_is_supported(const Sink *sink);

/* Adds them all to the set. */
bool erased_load(Sink *sink, ErasedIds *erased, Err *err);
bool erased_count(Sink *sink, const char *object, int64_t *count, Err *err);

/* An id that is there already keeps its time. */
bool erased_add(Sink *sink, const char *object, const Str *ids, size_t count, Err *err);
bool erased_remove(Sink *sink, const char *object, const Str *ids, size_t count, Err *err);

typedef struct {
    const char *id, *object;
} RecordRef;

/* What the bookkeeping knows of these ids: from erasures, tombstones, rejections and queued repairs. */
bool erased_find_traces(Sink *sink, const Str *ids, size_t count, Arena *arena, RecordRef **found, size_t *found_count,
                        Err *err);

typedef enum { ERASE_RECORD, ERASE_UNDO } EraseAction;

typedef struct {
    const char *object;
    EraseAction action;
    const Str *ids;
    size_t count;
} EraseRequest;

/* Replaces any earlier request for the same id. */
bool erase_requests_add(Sink *sink, EraseAction action, const RecordRef *records, size_t count, Err *err);

/* Those that wait, one for each object and action. */
bool erase_requests_load(Sink *sink, Arena *arena, EraseRequest **requests, size_t *count, Err *err);

/* The two answers: it is done, or cannot be. */
bool erase_requests_remove(Sink *sink, const EraseRequest *request, const Str *ids, size_t count, Err *err);
bool erase_requests_refuse(Sink *sink, Str id, const char *reason, Err *err);

typedef struct {
    int64_t waiting, refused;
    const char *refusal; /* one of them, with its id; or NULL */
} EraseProgress;

/* Of the requests for these ids. */
bool erase_requests_progress(Sink *sink, const Str *ids, size_t count, Arena *arena, EraseProgress *progress, Err *err);
