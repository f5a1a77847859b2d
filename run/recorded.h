/* Applies recorded events, with no org: the `apply` command. */
#pragma once

#include "engine/options.h"
#include "sinks/sink.h"

typedef struct {
    EngineOptions engine;
    SinkOptions sink; /* its `cancel` is the request to stop, which is no failure */
    StrList files;
    const char *schemas; /* a folder, or NULL */
    bool skip_bad;
} RecordedOptions;

typedef struct {
    int64_t events, transactions; /* applied by this run */
    int64_t duplicates;           /* events that the mirror had already, or had something newer for */
    int64_t ignored;              /* events of objects that are not mirrored */
    int64_t rejected;             /* bad events */
    int64_t rows_rejected;        /* rows of good events, which the target refused */
    int64_t repairs_queued;       /* rows that wait to be read from the org, at the end */
} RecordedTally;

/* At bad input, or at an event for which the target cannot make a table or a column, it fails after committing the
 * transactions that had finished. *tally is always set. */
bool recorded_apply(const RecordedOptions *options, RecordedTally *tally, Err *err);
