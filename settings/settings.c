/* Hands the settings to each layer, in that layer's terms. */
#include "settings/settings.h"

#include <unistd.h>

#include "schema/privacy/hashing.h"

void settings_free(Settings *settings)
{
    arena_free(&settings->arena);
}

const Shape *settings_shape(const Settings *settings)
{
    return settings->shape == CHOICE_UNSET ? NULL : shape_of((ShapeId)settings->shape);
}

OrgOptions settings_org_options(const Settings *settings)
{
    return (OrgOptions){
        .url = settings->url,
        .pubsub_url = settings->pubsub_url,
        .ca_file = settings->ca_file,
        .api_version = settings->api_version,
        .client_id = settings->client_id,
        .client_secret = settings->client_secret,
        .username = settings->username,
        .jwt_key_file = settings->jwt_key_file,
        .jwt_audience = settings->jwt_audience,
        .access_token = settings->access_token,
        .token_command = settings->token_command,
        .sf_org = settings->sf_org,
        .login_file = settings->login_file,
        .api_reserve = settings->api_reserve,
        .stall_after = settings->stall_after,
    };
}

SinkOptions settings_sink_options(const Settings *settings, const Cancel *stop)
{
    return (SinkOptions){.target = settings->target, .db_schema = settings->db_schema, .cancel = stop};
}

FieldFilter settings_filter(const Settings *settings)
{
    return (FieldFilter){settings->include, settings->exclude, settings->hash, hashing_key_of(settings->hash_key),
                         settings->where};
}

EngineOptions settings_engine_options(const Settings *settings, RunMode mode)
{
    return (EngineOptions){
        .mode = mode,
        .transport = (Transport)settings->transport,
        .channel = settings->channel,
        .objects = settings->objects,
        .exclude_objects = settings->exclude_objects,
        .poll = settings->poll,
        .filter = settings_filter(settings),
        .index = settings->index,
        .history = settings->history,
        .history_keep = settings->history_keep,
        .soft_deletes = settings->deletes == DELETES_SOFT,
        .deletes_as_shape = settings->deletes == CHOICE_UNSET,
        .shape = settings_shape(settings),
        .soft_delete_keep = settings->soft_delete_keep,
        .api_reserve = settings->api_reserve,
        .event_reserve = settings->event_reserve,
        .settle = settings->settle,
        .audit_every = settings->audit_every,
        .audit_delay = settings->audit_delay,
        .poll_every = settings->poll_every.usual,
        .poll_rules = settings->poll_every.rules,
        .refresh_every = settings->refresh_every,
        .stall_after = settings->stall_after,
        .only = mode == MODE_APPLY || mode == MODE_ERASE ? (StrList){0} : settings->arguments,
        .from = settings->start,
        .until_idle = settings->until_idle,
        .no_backfill = settings->no_backfill,
        .full = settings->full,
        .allow_mass_delete = settings->allow_mass_delete,
        .clear_excluded = settings->clear_excluded,
        .adopt = settings->adopt,
        .new_org = settings->new_org,
        .seed = (uint64_t)clock_wall() * (uint64_t)getpid(),
    };
}

FollowOptions settings_follow_options(const Settings *settings, RunMode mode, const Cancel *stop)
{
    return (FollowOptions){
        .engine = settings_engine_options(settings, mode),
        .sink = settings_sink_options(settings, stop),
        .org = settings_org_options(settings),
        .standby = settings->standby,
        .wait = settings->wait,
    };
}
