/* _sfmirror_rejected: what could not be understood or stored. All but the count work inside a transaction. */
#pragma once

#include "sinks/sink.h"

typedef enum {
    PAYLOAD_KEPT,
    PAYLOAD_HIDDEN, /* only its digest is kept, since it may hold a value that must not be stored */
    PAYLOAD_DIGEST, /* it is that digest already */
} PayloadForm;

typedef struct {
    const char *object, *id; /* NULL where they are not known */
    const char *reason;
    Str payload;
    PayloadForm form;
    Millis org_time;
} Rejection;

/* The same payload for the same row is kept once, and is unresolved again. A payload that is not text is kept in
 * base64. */
bool rejections_add(Sink *sink, const Rejection *rejection, Err *err);

bool rejections_resolve(Sink *sink, const char *object, const Str *ids, size_t count, Err *err);

/* Resolves those with no id that came before `read_until`: the object's, or with NULL, those of no known object. */
bool rejections_resolve_before(Sink *sink, const char *object, Millis read_until, Err *err);

/* Resolves all of an object's, when it is no longer mirrored. */
bool rejections_resolve_object(Sink *sink, const char *object, Err *err);

/* Replaces each payload that may be the object's by its digest. */
bool rejections_hide_payloads(Sink *sink, const char *object, Err *err);

/* Removes those of these records. Others that may hold their values keep only a digest: those with no id, and those of
 * the same event. */
bool rejections_erase(Sink *sink, const Str *ids, size_t count, Err *err);

bool rejections_count_unresolved(Sink *sink, int64_t *count, Err *err);
