/* Reads the configuration that Heroku Connect exports, and gives it as sfmirror's settings. No I/O. Every name in the
 * result is an API name, so each text is safe on one line of a settings file and on a terminal. */
#pragma once

#include "base/arena.h"
#include "base/err.h"

enum { HEROKU_MAPPING_LIMIT = 4 << 20 };

typedef struct {
    const char *objects, *include, *index; /* lists, as they are typed; `index` may be empty */
    const char *poll_every;                /* NULL if no mapping says */
    const char *org_id;                    /* NULL if the file does not say */
    StrList left_behind;                   /* a sentence for each thing that does not carry over */
} HerokuMapping;

/* The result lives in the arena. Fails with ERR_INPUT. */
bool heroku_mapping_parse(Str text, Arena *arena, HerokuMapping *out, Err *err);
