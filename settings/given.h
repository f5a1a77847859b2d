/* What one source of settings says, before any of it is understood. */
#pragma once

#include "base/arena.h"
#include "settings/options.h"

typedef struct {
    const char *text;  /* NULL if the source is silent; empty to undo a weaker source */
    const char *place; /* for messages: --settle, SFMIRROR_SETTLE, or "sfmirror.ini:3: settle" */
    int line;          /* in a settings file */
    bool file_form;    /* the text names a file that holds the value */
    bool like_comment; /* an unquoted value in a settings file, of which the end may be meant as a comment */
} Given;

/* By each option's place in the table. */
typedef struct GivenSet {
    Given of[OPTION_COUNT];
} GivenSet;

/* What the command line asks for. */
typedef struct {
    const Command *command; /* NULL only with `help` or `version` */
    bool help, version;
    GivenSet flags;
    StrList arguments;
} Invocation;
