/* Builds the JSON documents that commands print. Nothing here fails, and whole numbers stay exact, where cJSON's own
 * would pass through a double.
 *
 * Each json_put function adds a copy of its value to `parent`: under `key` in an object, or, with a NULL key, at the
 * end of an array. */
#pragma once

#include <stdio.h>

#include "base/json/json.h"
#include "base/time/timestamp.h"

/* An empty object. Release it with json_free. */
NEVER_NULL Json *json_document_new(void);

/* These return the new, empty container, which the parent owns. */
NEVER_NULL Json *json_put_object(Json *parent, const char *key);
NEVER_NULL Json *json_put_array(Json *parent, const char *key);

void json_put_null(Json *parent, const char *key);
void json_put_bool(Json *parent, const char *key, bool value);
void json_put_int(Json *parent, const char *key, int64_t number);
void json_put_digits(Json *parent, const char *key, const char *number); /* as it is written, such as 5.000 */
void json_put_text(Json *parent, const char *key, const char *text);     /* null for NULL */
void json_put_time(Json *parent, const char *key, Millis time);          /* null for one that is not known */
void json_put_texts(Json *parent, const char *key, StrList texts);

/* Writes the document as one line, and frees it. */
void json_document_print(Json *document, FILE *file);
