/* Finds where JSON values end without parsing them, so that a large document can be parsed a piece at a time.
 * It checks only brackets and quotes: each piece still goes through json_parse. */
#pragma once

#include "base/str.h"

enum { JSON_MAX_DEPTH = 64 };

/* The state of a scan of one value. Start it zeroed, at the value's first byte. */
typedef struct {
    size_t length; /* bytes scanned so far */
    unsigned depth;
    bool in_string, escaped;
} JsonScan;

typedef enum { JSON_SCAN_MORE, JSON_SCAN_DONE, JSON_SCAN_TOO_DEEP } JsonScanResult;

/* `text` starts at the value's first byte and may be longer with each call. At JSON_SCAN_DONE, scan->length is the
 * value's length. A bare number or word ends only at the byte after it. */
JsonScanResult json_scan(JsonScan *scan, Str text);

/* Walks the elements of a complete array, or the members of a complete object. */
typedef struct {
    Str rest;
    char closer;
    bool started;
    bool broken; /* the walk ended at something malformed or cut off, or text follows the closing bracket */
} JsonWalk;

JsonWalk json_walk(Str container);

/* False at the end. `key` may be NULL; it is a member's name without quotes, with its escapes as written. */
bool json_walk_next(JsonWalk *walk, Str *key, Str *value);

/* Without the leading white space that JSON allows. */
Str json_skip_space(Str text);

/* The length of the longest prefix that may stand in a JSON string as it is. */
size_t json_plain_length(Str text);
