/* _sfmirror_verification: what the last `verify` of each object found. It holds counts, ids and the names of fields,
 * and never a record's contents. */
#pragma once

#include "sinks/sink.h"

typedef struct {
    const char *object;
    Millis verified_at;
    bool ok;
    bool repaired; /* a repair of what it found was made or queued */
    int64_t org_rows, mirror_rows;
    int64_t missing, extra, different, stale, pending;
    Millis loaded_at;     /* the object's when this was saved, which fills it in: another means a load since */
    const char *problem;  /* why it could not be compared, or NULL */
    const char *examples; /* a JSON array, as in `verify --json` */
} Verification;

/* Inside a transaction. It does nothing in a mirror of an older format. */
bool verification_save(Sink *sink, const Verification *verification, Err *err);

/* In order of object. */
bool verifications_load(Sink *sink, Arena *arena, Verification **verifications, size_t *count, Err *err);
