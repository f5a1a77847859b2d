/* What the routes that read the mirror share. They open the target as a reader, for one request, and never call
 * Salesforce. */
#pragma once

#include "state/object.h"
#include "web/request.h"

typedef struct {
    Request *request;
    Sink *sink;            /* it has a mirror, and no open transaction */
    const char *label;     /* of the target */
    ObjectRecord *objects; /* use reading_find_object */
    size_t object_count;
} Reading;

/* Returns the reply's document, or NULL. */
typedef Json *ReadMirror(Reading *reading, Err *err);

/* Fails with the code no_mirror where there is none. */
Json *reading_run(Request *request, ReadMirror *read, Err *err);

/* The object that the route names, with all its columns. Fails with the code no_object where it is not mirrored. */
const ObjectRecord *reading_named_object(Reading *reading, Err *err);

/* The same for any object. *out is NULL if it is not mirrored. */
bool reading_find_object(Reading *reading, const char *name, const ObjectRecord **out, Err *err);
