/* The settings and flags of option_list.h, as a table. The parser, --help, `init`, the man page, bash completion and
 * the settings reference are all made from it, so they cannot disagree. */
#pragma once

#include "settings/command_table.h"

/* settings.h has the C type of each kind. */
typedef enum {
    OPTION_SWITCH,
    OPTION_TEXT,
    OPTION_PATH, /* a text, with ~/ expanded */
    OPTION_LIST,
    OPTION_CHOICE, /* one of the placeholder's words */
    OPTION_DURATION,
    OPTION_INTERVALS,  /* a duration, and others by object */
    OPTION_CONDITIONS, /* SOQL by object */
    OPTION_SHARE,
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

/* Each option's place in the table. */
enum {
#define OPTION(name, ...) OPTION_AT_##name,
#include "settings/option_list.h"
#undef OPTION
    OPTION_COUNT
};

enum { OPTION_NAME_SIZE = 48 };
extern const Option options[OPTION_COUNT];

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

/* Whether the name can be an object's API name. Fails with a message that is safe to show. */
bool option_check_object(const char *name, Err *err);

/* The same, or a glob of such names. */
bool option_check_object_glob(const char *entry, Err *err);
