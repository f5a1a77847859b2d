/* Writes through the Tooling API, and explains its refusals. */
#include "salesforce/setup/channel.h"

#include <assert.h>

#include "salesforce/rest.h"
#include "salesforce/rest_query.h"
#include "salesforce/soql.h"
#include "schema/name.h"

static const char CUSTOM_SUFFIX[] = "__chn";

static const char *name_of_channel(const char *channel)
{
    const char *slash = strrchr(channel, '/');

    return slash ? slash + 1 : channel;
}

ChannelKind setup_channel_kind(const char *channel)
{
    Str name = str_of(name_of_channel(channel));

    if (str_is(name, "ChangeEvents"))
        return CHANNEL_STANDARD;
    return str_ends_with(name, CUSTOM_SUFFIX) ? CHANNEL_CUSTOM : CHANNEL_OF_OBJECT;
}

const char *setup_member_name(const char *channel_name, const char *event, Arena *arena)
{
    return name_collapse_underscores(arena_printf(arena, "%s_%s", channel_name, event), arena);
}

static bool mentions(const RestFailure *failure, const Err *err, const char *words)
{
    return strcasestr(failure->code, words) || strcasestr(err->message, words);
}

/* Salesforce documents neither refusal's wording, so one that is not recognised gets both explanations. */
static bool explain_refusal(const RestFailure *failure, Err *err)
{
    static const char allowance[] =
        "without the Change Data Capture add-on licence an org may select five objects, over all its channels: "
        "untick one in Setup > Change Data Capture, or list this one in `poll` to mirror it without events";
    static const char permission[] = "the user needs the Customize Application permission (Setup > Permission Sets > "
                                     "System Permissions); or have an admin do it in Setup > Change Data Capture";

    if (mentions(failure, err, "INSUFFICIENT_ACCESS") || mentions(failure, err, "Customize Application"))
        return err_hint(err, "%s", permission);
    if (mentions(failure, err, "LIMIT_EXCEEDED") || mentions(failure, err, "maximum") ||
        mentions(failure, err, "add-on") || mentions(failure, err, "allocation"))
        return err_hint(err, "%s", allowance);
    return err_hint(err, "%s. Also, %s", permission, allowance);
}

/* The body is {"FullName":..., "Metadata":{...}}, with two pairs of keys and texts in `metadata`. */
static bool create(OrgClient *client, const char *path, const char *full_name, const char *const metadata[4],
                   bool *created, Err *err)
{
    RestFailure failure = {0};
    Buf body = {0};

    buf_add_text(&body, "{\"FullName\":");
    json_add_string(&body, str_of(full_name));
    for (size_t i = 0; i < 4; i += 2) {
        buf_printf(&body, "%s\"%s\":", i == 0 ? ",\"Metadata\":{" : ",", metadata[i]);
        json_add_string(&body, str_of(metadata[i + 1]));
    }
    buf_add_text(&body, "}}");

    Json *reply = rest_json(client, "POST", path, buf_text(&body), &failure, err);
    const Json *success = json_get(reply, "success");
    bool declined = json_is_bool(success) && !json_is_true(success);
    if (declined) {
        char reason[QUOTE_SIZE];

        body.len = 0;
        json_add_value(&body, json_get(reply, "errors"));
        org_quote(client_org(client), buf_str(&body), reason, sizeof reason);
        err_record(err, ERR_ORG, ORG_LASTING, "Salesforce refused: %s", reason);
    }
    *created = reply && !declined;
    json_free(reply);
    buf_free(&body);

    if (*created || !(declined || rest_was_refused(&failure, err)))
        return *created;
    return mentions(&failure, err, "DUPLICATE_") || mentions(&failure, err, "already exists") ||
           explain_refusal(&failure, err);
}

/* False also if the user may not ask: creating it is then the way to find out. */
static bool channel_is_listed(OrgClient *client, const char *label)
{
    Err ignored;
    Json *channels =
        rest_query(client, QUERY_TOOLING, "SELECT DeveloperName FROM PlatformEventChannel", NULL, &ignored);
    bool listed = false;

    json_each (channel, channels) {
        listed = listed || text_equal(json_text(json_get(channel, "DeveloperName")), label);
    }
    json_free(channels);
    return listed;
}

bool setup_create_channel(OrgClient *client, const char *channel, bool *created, Err *err)
{
    assert(setup_channel_kind(channel) == CHANNEL_CUSTOM);
    Arena arena = {0};
    const char *name = name_of_channel(channel);
    const char *label = arena_text(&arena, (Str){name, strlen(name) - strlen(CUSTOM_SUFFIX)});

    *created = false;
    bool ok = channel_is_listed(client, label) ||
              create(client, "tooling/sobjects/PlatformEventChannel", name,
                     (const char *const[]){"channelType", "data", "label", label}, created, err);
    arena_free(&arena);
    return ok || err_wrap(err, "creating the channel %s", channel);
}

bool setup_add_member(OrgClient *client, const char *channel, const char *object, bool *created, Err *err)
{
    Arena arena = {0};
    const char *name = name_of_channel(channel), *event = name_event_of(object, &arena);
    bool ok = create(client, "tooling/sobjects/PlatformEventChannelMember", setup_member_name(name, event, &arena),
                     (const char *const[]){"eventChannel", name, "selectedEntity", event}, created, err);

    arena_free(&arena);
    return ok || err_wrap(err, "adding %s to %s", object, channel);
}
