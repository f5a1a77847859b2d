/* _sfmirror_lake: how each lake's last publish went. It is advisory: only `status` and the metrics read it. */
#pragma once

#include "sinks/sink.h"

typedef struct {
    const char *lake;
    Millis snapshot_at;     /* when the last publish that succeeded looked at the mirror, or TIME_NONE */
    const char *last_error; /* of the last publish, or NULL */
} LakeRecord;

/* In order of name; none in a mirror of format 1. */
bool lake_records_load(Sink *sink, Arena *arena, LakeRecord **records, size_t *count, Err *err);

/* In a transaction of its own. A snapshot_at of TIME_NONE keeps the stored one. */
bool lake_record_save(Sink *sink, const LakeRecord *record, Err *err);

/* How long ago the lake last equalled the mirror. TIME_NONE if it never has. */
Millis lake_lag(const LakeRecord *record, Millis now);
