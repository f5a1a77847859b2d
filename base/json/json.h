/* Looking into parsed JSON, and writing JSON that is safe to show on a terminal.
 * Read scalars only through the functions here. All of them accept NULL, and then report nothing. */
#pragma once

#include "base/buf.h"
#include "base/json/parse.h"

/* A member of an object, by its exact name. */
const Json *json_get(const Json *object, const char *key);

bool json_is_null(const Json *json);
bool json_is_bool(const Json *json);
bool json_is_true(const Json *json);
bool json_is_object(const Json *json);
bool json_is_array(const Json *json);

/* A string's text; NULL for anything else. */
const char *json_text(const Json *json);

/* A number as it was written; NULL for anything else. */
const char *json_number(const Json *json);

/* A whole number, bare or in quotes, also when written as 3.0 or 1.7e12. */
bool json_int64(const Json *json, int64_t *out);

/* Visits an array's elements or an object's members, whose key is item->string. */
#define json_each(item, parent) for (const Json *(item) = json_first(parent); (item); (item) = (item)->next)
const Json *json_first(const Json *parent);
size_t json_count(const Json *parent);

/* Appends a quoted string, in which every control character is escaped and invalid UTF-8 becomes U+FFFD. */
void json_add_string(Buf *out, Str text);

/* Appends a parsed value, compactly and with its numbers as they were written. */
void json_add_value(Buf *out, const Json *json);

/* Appends a document (see document.h) on one line, with its strings as safe as json_add_string makes them. */
void json_add_document(Buf *out, const Json *document);
