/* What the command line, the environment and the settings file ask for. Each value has passed its own check. */
#pragma once

#include "run/follow.h"

#define SETTINGS_FILE_NAME "sfmirror.ini"
#define LOGIN_FILE_NAME "sfmirror.login"

/* The C type of each OptionKind. */
#define SETTING_SWITCH bool
#define SETTING_TEXT const char * /* NULL if it is not set and has no default */
#define SETTING_PATH const char *
#define SETTING_LIST StrList
#define SETTING_CHOICE int      /* the place of the value among its choices, which an enum names in the same order */
#define SETTING_DURATION Millis /* TIME_NEVER if it is not set and has no default */
#define SETTING_INTERVALS Intervals
#define SETTING_CONDITIONS RowFilters
#define SETTING_SHARE double /* from 0 to 1 */

enum { CHOICE_NONE = -1 }; /* a choice that is not set and has no default */

/* Of a choice that is not set and has no default. */
enum { CHOICE_UNSET = -1 };

/* Everything lives until settings_free. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): members come in the order of the manual. */
typedef struct {
    Arena arena;
    const char *file;             /* the settings file that was read, or NULL */
    const char *doubtful_value;   /* the place of a value in that file whose end looks like a comment, or NULL */
    const struct GivenSet *flags; /* as they were typed */
    StreamStart start;            /* --from, parsed; START_LATEST without it */
    StrList arguments;            /* the command's OBJECTs, which are API names, or its FILEs */

    /* A member for each setting and flag, of the same name. */
#define OPTION(name, kind, ...) SETTING_##kind name;
#include "settings/option_list.h"
#undef OPTION
} Settings;

/* The choices of deletes, log_format and core_dumps. Those of transport and log_level are Transport and LogLevel. */
typedef enum { DELETES_HARD, DELETES_SOFT } Deletes;
typedef enum { LOG_FORMAT_TEXT, LOG_FORMAT_JSON } LogFormat;
typedef enum { CORE_DUMPS_OFF, CORE_DUMPS_ON } CoreDumps;

/* The choices of --format. */
typedef enum { CATALOG_DBT, CATALOG_JSON } CatalogFormat;

void settings_free(Settings *settings);

/* NULL if it is not set. */
const Shape *settings_shape(const Settings *settings);

/* These borrow from the settings. */
OrgOptions settings_org_options(const Settings *settings);
SinkOptions settings_sink_options(const Settings *settings, const Cancel *stop);

/* `only` holds the command's arguments, except in MODE_APPLY. */
FieldFilter settings_filter(const Settings *settings);
EngineOptions settings_engine_options(const Settings *settings, RunMode mode);

/* With no listener. */
FollowOptions settings_follow_options(const Settings *settings, RunMode mode, const Cancel *stop);
