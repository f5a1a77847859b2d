/* The one description of the commands and exit statuses. The parser, --help, the man page and bash completion are all
 * made from it, so they cannot disagree. In its texts, `backquotes` mark what is typed. */
#pragma once

#include "base/err.h"
#include "base/str.h"

typedef enum {
    COMMAND_UI,
    COMMAND_INIT,
    COMMAND_LOGIN,
    COMMAND_LOGOUT,
    COMMAND_CHECK,
    COMMAND_OBJECTS,
    COMMAND_ENABLE,
    COMMAND_FOLLOW,
    COMMAND_BACKFILL,
    COMMAND_STATUS,
    COMMAND_VERIFY,
    COMMAND_ERASE,
    COMMAND_CATALOG,
    COMMAND_PUBLISH,
    COMMAND_TAIL,
    COMMAND_APPLY,
    COMMAND_COUNT,
} CommandId;

typedef enum { TAKES_NOTHING, TAKES_OBJECTS, TAKES_GLOBS, TAKES_FILES, TAKES_IDS } Takes;

typedef struct {
    const char *line, *purpose;
} Example;

enum { COMMAND_MAX_EXAMPLES = 3 };

typedef struct {
    const char *name, *summary, *description;
    Example examples[COMMAND_MAX_EXAMPLES + 1]; /* ends at one with no line */
    Takes takes;
    bool needs_argument, uses_org, uses_target;
    bool sees_records; /* the org's values pass through it, or it checks the settings for those that do */
} Command;

extern const Command commands[COMMAND_COUNT];

/* NULL if there is none of that name. */
const Command *command_find(const char *name);

/* As a usage line ends: " [OBJECT...]", " FILE..." or "". */
const char *command_arguments(const Command *command);

/* The other exit statuses are the values of ErrKind. */
enum { EXIT_DONE = 0, EXIT_PROBLEM = 1 };

typedef struct {
    int status;
    const char *meaning;
} ExitStatus;

enum { EXIT_STATUS_COUNT = 7 };
extern const ExitStatus exit_statuses[EXIT_STATUS_COUNT];
