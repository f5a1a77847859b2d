/* Takes the records out of a JSON reply as it arrives, so that only one is in memory at a time. The reply is an array
 * of records, or an object that has one under "records". */
#pragma once

#include "base/json/json.h"
#include "base/json/scan.h"

/* To end the stream, it sets err and returns false. */
typedef bool (*RecordHandler)(void *context, const Json *record, Err *err);

typedef bool (*RecordTextHandler)(void *context, Str record, Err *err);

typedef enum { BEFORE_RECORDS, AMONG_RECORDS, AFTER_RECORDS } RecordPlace;

/* Set one of the handlers and its context, and zero the rest. */
typedef struct {
    RecordHandler handler;
    RecordTextHandler text_handler; /* gets each record unparsed */
    void *context;
    const char *key;    /* of the array, if it is not "records" */
    size_t most_bytes;  /* of a record, if not the usual limit of a reply */
    int64_t count;      /* records so far */
    int64_t early_size; /* totalSize, if it came before the records; else 0 */

    Buf envelope; /* the reply without its records */
    JsonScan envelope_scan;
    Buf pending; /* the start of a record */
    JsonScan record_scan;
    RecordPlace place;
} RecordStream;

/* An HttpSink. Malformed input is ORG_PASSING. */
bool record_stream_feed(void *stream, Str chunk, Err *err);

/* The reply with an empty array where its records were, to be released with json_free; NULL if it was cut off. */
Json *record_stream_finish(RecordStream *stream, Err *err);
void record_stream_free(RecordStream *stream);
