/* What the command line, the environment and the settings file ask for, validated. */
#pragma once

#include "run/follow.h"

#define SETTINGS_FILE_NAME "sfmirror.ini"

/* Each is the setting, flag or argument of the same name. A text that is not set and has no default is NULL. Everything
 * lives until settings_free. */
typedef struct {
    Arena arena;
    const char *file;             /* the settings file that was read, or NULL */
    const char *doubtful_value;   /* the place of a value in that file whose end looks like a comment, or NULL */
    const struct GivenSet *flags; /* as they were typed */

    const char *target, *db_schema;
    const char *url, *client_id, *client_secret, *username, *jwt_key_file, *jwt_audience;
    const char *access_token, *token_command, *api_version, *pubsub_url, *ca_file;
    StrList objects, poll, include, exclude, index;
    const char *channel;
    int transport; /* a Transport */
    int deletes;   /* a Deletes */
    double api_reserve, event_reserve;
    const char *metrics;
    int log_level;  /* a LogLevel */
    int log_format; /* a LogFormat */
    int core_dumps; /* a CoreDumps */
    Millis settle, audit_every, audit_delay, poll_every, refresh_every, stall_after;

    /* The command's own flags. */
    const char *config, *from, *new_org, *schemas;
    StreamStart start;          /* --from, parsed; START_LATEST without it */
    Millis until_idle, max_lag; /* TIME_NEVER unless given */
    bool no_backfill, standby, full, allow_mass_delete, clear_excluded, skip_bad, json, repair;

    StrList arguments; /* the command's OBJECTs, which are API names, or its FILEs */
} Settings;

typedef enum { DELETES_HARD, DELETES_SOFT } Deletes;
typedef enum { LOG_FORMAT_TEXT, LOG_FORMAT_JSON } LogFormat;
typedef enum { CORE_DUMPS_OFF, CORE_DUMPS_ON } CoreDumps;

void settings_free(Settings *settings);

/* These borrow from the settings. */
OrgOptions settings_org_options(const Settings *settings);
SinkOptions settings_sink_options(const Settings *settings, const Cancel *stop);

/* `only` holds the command's arguments, except in MODE_APPLY. */
EngineOptions settings_engine_options(const Settings *settings, RunMode mode);

/* With no observer. */
FollowOptions settings_follow_options(const Settings *settings, RunMode mode, const Cancel *stop);
