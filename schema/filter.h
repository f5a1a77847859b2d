/* What the settings keep out of the mirror. include, exclude, hash and index are lists of case-blind Object.Field
 * globs. */
#pragma once

#include "base/err.h"
#include "base/str.h"
#include "schema/privacy/row_filter.h"

enum { KEY_FINGERPRINT_SIZE = 17 };

typedef struct {
    Str bytes;
    char fingerprint[KEY_FINGERPRINT_SIZE]; /* tells keys apart, and may be stored */
} HashKey;

typedef struct {
    StrList include, exclude;
    StrList hash; /* with hash_key: see privacy/hashing.h */
    HashKey hash_key;
    RowFilters where;
} FieldFilter;

/* Fails with ERR_USAGE unless the pattern has the form Object.Field. */
bool pattern_check(const char *pattern, Err *err);

/* Whether a pattern, or a half of one, has no wildcard. */
bool pattern_is_literal(const char *pattern);

/* For a half of a pattern. A NULL name matches nothing. */
bool glob_matches(const char *glob, const char *name);

/* A pattern that matches `compound` (which may be NULL) matches the field too. */
bool pattern_matches(const char *pattern, const char *object, const char *field, const char *compound);
bool patterns_match(StrList patterns, const char *object, const char *field, const char *compound);

/* exclude wins, and include limits only the objects that it names. */
bool filter_allows(const FieldFilter *filter, const char *object, const char *field, const char *compound);

/* Whether any value that the org sends may have to be kept from storage. */
bool filter_is_set(const FieldFilter *filter);
