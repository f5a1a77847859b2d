/* The `enable` command: turns Change Data Capture on for objects, by adding them to the channel. */
#include "cli/commands/enable.h"

#include "base/log.h"
#include "cli/terminal.h"
#include "engine/startup/channel_notices.h"
#include "salesforce/auth/login.h"
#include "salesforce/catalog.h"
#include "salesforce/setup/channel.h"
#include "salesforce/setup/channel_objects.h"
#include "salesforce/setup/person_accounts.h"
#include "salesforce/setup/selection.h"

typedef struct {
    OrgClient *client;
    const char *channel;
    Arena arena;
    Terminal terminal;
} Enabler;

/* The object as the org spells it, or NULL. */
static const char *resolve_object(Enabler *enabler, const char *given, StrList event_entities, Err *err)
{
    Describe *describe = org_describe(enabler->client, given, false, err);

    if (!describe) {
        if (err_is(err, ERR_ORG, ORG_BAD_OBJECT))
            err->kind = ERR_USAGE;
        return NULL;
    }
    const char *name = arena_strdup(&enabler->arena, describe->name);
    describe_free(describe);
    if (event_entities.count == 0 || setup_supports_events(event_entities, name))
        return name;
    err_record(err, ERR_USAGE, 0, "Salesforce has no change events for %s", name);
    err_record_hint(err, "list it in `objects` and it is polled, with nothing to enable");
    return NULL;
}

/* All of them before anything is written, so that a misspelt name changes nothing. */
static bool resolve_objects(Enabler *enabler, StrList given, StrList *objects, Err *err)
{
    const char **names = (const char **)arena_calloc(&enabler->arena, given.count, sizeof(char *));
    StrList event_entities = {0};

    if (!setup_event_entities(enabler->client, &enabler->arena, &event_entities, err))
        return false;
    for (size_t i = 0; i < given.count; i++) {
        names[i] = resolve_object(enabler, given.items[i], event_entities, err);
        if (!names[i])
            return false;
    }
    *objects = (StrList){names, given.count};
    return true;
}

static bool ensure_channel(Enabler *enabler, Err *err)
{
    bool created = false;

    if (setup_channel_kind(enabler->channel) != CHANNEL_CUSTOM)
        return true;
    if (!setup_create_channel(enabler->client, enabler->channel, &created, err))
        return false;
    if (created)
        terminal_wrap(&enabler->terminal, STYLE_PLAIN, 0, "Created the channel %s.", enabler->channel);
    return true;
}

static bool add_objects(Enabler *enabler, StrList objects, Err *err)
{
    ChannelObjects members = {0};
    bool any_added = false;

    if (!org_channel_objects(enabler->client, enabler->channel, &enabler->arena, &members, err))
        return false;
    for (size_t i = 0; i < objects.count; i++) {
        bool added = false;

        if (!(members.exact && strlist_has(members.objects, objects.items[i])) &&
            !setup_add_member(enabler->client, enabler->channel, objects.items[i], &added, err))
            return false;
        terminal_wrap(&enabler->terminal, STYLE_PLAIN, 0, added ? "Enabled %s on %s." : "%s is already enabled on %s.",
                      objects.items[i], enabler->channel);
        any_added = any_added || added;
    }
    if (any_added)
        log_info("a subscriber that is already connected may take ten minutes to get the new events");
    return true;
}

/* The objects are enabled by now, so a failure to find this out is no failure of the command. */
static void mention_person_accounts(Enabler *enabler, StrList objects)
{
    Err ignored;
    Describe *account =
        strlist_has(objects, "Account") ? org_describe(enabler->client, "Account", false, &ignored) : NULL;
    bool lack = false;

    if (account && person_accounts_lack_contact(enabler->client, account, &lack, &ignored) && lack) {
        Notice notice = channel_notice_of_person_accounts();

        terminal_wrap(&enabler->terminal, STYLE_WARNING, 0, "%s; %s.", notice.message, notice.hint);
    }
    describe_free(account);
}

int cmd_enable(const Settings *settings, const Cancel *stop, Err *err)
{
    OrgOptions options = settings_org_options(settings);
    Org *org = org_new(&options, err);

    if (!org)
        return command_failure(err);

    /* An object's own channel has no members: it comes alive when the object joins another. */
    bool has_members = setup_channel_kind(settings->channel) != CHANNEL_OF_OBJECT;
    Enabler enabler = {.client = org_client_new(org, stop),
                       .channel = has_members ? settings->channel : "/data/ChangeEvents",
                       .terminal = terminal_of(stdout)};
    StrList objects = {0};
    bool ok = org_login(enabler.client, err) && resolve_objects(&enabler, settings->arguments, &objects, err) &&
              ensure_channel(&enabler, err) && add_objects(&enabler, objects, err);

    if (ok)
        mention_person_accounts(&enabler, objects);
    arena_free(&enabler.arena);
    org_client_free(enabler.client);
    org_free(org);
    return ok || cancel_raised(stop) ? EXIT_DONE : command_failure(err);
}
