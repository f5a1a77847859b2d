/* The files of web/page/, which the build compiles in. */
#pragma once

#include "base/str.h"

typedef struct {
    const char *path; /* as it is asked for: /lib/dom.js */
    const char *type;
    Str contents;
} Asset;

extern const Asset assets[];
extern const size_t asset_count;

/* NULL if there is none. */
const Asset *asset_find(const char *path);

/* Whether the page that asks for the token needs it, so that it is served without one. */
bool asset_is_public(const Asset *asset);
