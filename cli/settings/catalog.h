/* The one description of the settings, commands and flags. The parser, --help, `init`, the man page, bash completion
 * and the settings reference are all made from it. In its texts, `backquotes` mark what is typed. */
#pragma once

#include "base/err.h"
#include "base/str.h"

typedef enum {
    COMMAND_INIT,
    COMMAND_CHECK,
    COMMAND_ENABLE,
    COMMAND_FOLLOW,
    COMMAND_BACKFILL,
    COMMAND_STATUS,
    COMMAND_VERIFY,
    COMMAND_TAIL,
    COMMAND_APPLY,
    COMMAND_COUNT,
} CommandId;

typedef enum { TAKES_NOTHING, TAKES_OBJECTS, TAKES_FILES } Takes;

typedef struct {
    const char *line, *purpose;
} Example;

enum { COMMAND_MAX_EXAMPLES = 3 };

typedef struct {
    const char *name, *summary, *description;
    Example examples[COMMAND_MAX_EXAMPLES + 1]; /* ends at one with no line */
    Takes takes;
    bool needs_argument, uses_org, uses_target;
} Command;

extern const Command commands[COMMAND_COUNT];

/* NULL if there is none of that name. */
const Command *command_find(const char *name);

/* As a usage line ends: " [OBJECT...]", " FILE..." or "". */
const char *command_arguments(const Command *command);

typedef struct {
    int status;
    const char *meaning;
} ExitStatus;

enum { EXIT_STATUS_COUNT = 7 };
extern const ExitStatus exit_statuses[EXIT_STATUS_COUNT];

/* Each kind is one C type in Settings. */
typedef enum {
    OPTION_SWITCH,   /* bool */
    OPTION_TEXT,     /* const char * */
    OPTION_PATH,     /* the same, with ~/ expanded */
    OPTION_LIST,     /* StrList */
    OPTION_CHOICE,   /* int: the place of the value among the placeholder's words */
    OPTION_DURATION, /* Millis */
    OPTION_SHARE,    /* double, from 0 to 1 */
} OptionKind;

/* A setting, or a flag that only some commands have. */
typedef struct {
    const char *name; /* as a key: client_id */
    size_t offset;    /* in Settings */
    OptionKind kind;
    unsigned commands;       /* for a command's own flag, a bit for each CommandId; 0 for a setting */
    const char *placeholder; /* URL, or for a choice hard|soft */
    const char *fallback;    /* the default, as it would be typed */
    const char *unset_means; /* for people, where there is no such default */
    const char *example;
    const char *help;
    const char *heading;                        /* on the first setting of a group */
    bool (*check)(const char *value, Err *err); /* for a text, or each item of a list */
    bool secret;                                /* never a flag */
    bool has_file_form;
    bool must_be_positive;
} Option;

enum { OPTION_COUNT = 47, OPTION_NAME_SIZE = 48 };
extern const Option options[];

#define options_each(option) for (const Option *(option) = options; (option) < options + OPTION_COUNT; (option)++)

static inline bool option_is_setting(const Option *option)
{
    return option->commands == 0;
}

static inline bool option_is_flag_of(const Option *option, const Command *command)
{
    return (option->commands & (1U << (command - commands))) != 0;
}

/* By a name in either case, with dashes or underscores. NULL if there is none. */
const Option *option_find(Str name, bool *file_form);

/* For a name that is known to be in the table. */
NEVER_NULL const Option *option_named(const char *name);

/* client_id, --client-id and SFMIRROR_CLIENT_ID. */
typedef enum { AS_KEY, AS_FLAG, AS_VARIABLE } Spelling;

typedef struct {
    char text[OPTION_NAME_SIZE];
} OptionName;

OptionName option_name(const Option *option, Spelling spelling, bool file_form);

/* The default for people, or NULL. */
const char *option_default(const Option *option);
