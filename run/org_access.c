#include "run/org_access.h"

#include "engine/schema/caveats.h"
#include "engine/startup/channel_notices.h"
#include "salesforce/auth/login.h"

bool org_access_open(OrgAccess *access, const FollowOptions *options, Err *err)
{
    const EngineOptions *engine = &options->engine;

    *access = (OrgAccess){.options = options, .org = org_new(&options->org, err)};
    return access->org &&
           (engine->mode != MODE_FOLLOW || stream_check(access->org, engine->transport, engine->channel, err));
}

void org_access_close(OrgAccess *access)
{
    org_free(access->org);
    object_list_free(&access->list);
    *access = (OrgAccess){0};
}

bool org_access_ask(OrgAccess *access, const Cancel *cancel, Mirror *mirror, OrgFacts *org_facts, Err *err)
{
    OrgClient *client = org_client_new(access->org, cancel);
    Arena arena = {0};
    KnownObjects known = channel_known_objects(mirror, &arena);

    known.org_list = &access->list;
    access->logged_in = access->logged_in || org_login(client, err);

    bool ok = access->logged_in &&
              org_facts_gather(client, org_id(access->org), &access->options->engine, known, org_facts, err);
    if (ok)
        caveats_ask_visibility(client, mirror, org_facts);
    else if (err_is(err, ERR_ORG, ORG_REPLACED))
        err->kind = ERR_USAGE;
    arena_free(&arena);
    org_client_free(client);
    return ok;
}
