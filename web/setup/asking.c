#include "web/setup/asking.h"

#include <strings.h>

#include "check/check.h"
#include "check/document.h"
#include "check/objects/inventory.h"
#include "salesforce/auth/login.h"
#include "salesforce/catalog.h"
#include "salesforce/setup/channel.h"
#include "salesforce/setup/selection.h"
#include "schema/joined.h"
#include "schema/privacy/hashing.h"
#include "web/setup/draft.h"

static void note_check(void *request, const CheckResult *result)
{
    request_progress(request, result->name, 0, -1);
}

static Json *run_checks(Request *request, void (*run)(const Settings *, const Cancel *, CheckResults *), Err *err)
{
    const Settings *settings = request_draft_settings(request, err);
    if (!settings)
        return NULL;
    CheckResults results = {.listener = note_check, .context = request};
    run(settings, request->stop, &results);
    Json *out = check_document(&results);
    check_results_free(&results);
    return out;
}

Json *api_setup_check_login(Request *request, Err *err)
{
    return run_checks(request, check_run_login, err);
}

Json *api_setup_check_destination(Request *request, Err *err)
{
    return run_checks(request, check_run_destination, err);
}

Json *api_setup_check(Request *request, Err *err)
{
    return run_checks(request, check_run, err);
}

Json *api_setup_objects(Request *request, Err *err)
{
    const Settings *settings = request_draft_settings(request, err);
    Inventory inventory = {0};
    bool ok = settings && inventory_take(settings, (StrList){0}, request->stop, &inventory, err);
    Json *out = ok ? inventory_document(&inventory) : NULL;
    inventory_free(&inventory);
    return out;
}

typedef Json *ObjectWork(Request *request, OrgClient *client, const Describe *describe, Err *err);

/* Logs in, and describes the object that the address names. */
static Json *with_object(Request *request, ObjectWork *work, Err *err)
{
    const Settings *settings = option_check_object(request->name, err) ? request_draft_settings(request, err) : NULL;
    if (!settings)
        return NULL;
    OrgOptions org_options = settings_org_options(settings);
    Org *org = org_new(&org_options, err);
    if (!org)
        return NULL;
    OrgClient *client = org_client_new(org, request->stop);
    Describe *describe = org_login(client, err) ? org_describe(client, request->name, false, err) : NULL;
    Json *out = describe ? work(request, client, describe, err) : NULL;
    describe_free(describe);
    org_client_free(client);
    org_free(org);
    return out;
}

static const char *wider_rule(StrList patterns, const char *object, const Field *field, Arena *arena)
{
    const char *own = arena_printf(arena, "%s.%s", object, field->name);
    for (size_t i = 0; i < patterns.count; i++)
        if (strcasecmp(patterns.items[i], own) != 0 &&
            pattern_matches(patterns.items[i], object, field->name, field->compound))
            return patterns.items[i];
    return NULL;
}

static Json *list_fields(Request *request, OrgClient *client, const Describe *describe, Err *err)
{
    (void)client;
    (void)err;
    static const char *const everything[] = {"*.*"};
    const Settings *settings = &request->settings;
    const FieldFilter hash_all = {.hash = {everything, 1}}, included = {.include = settings->include};
    const FieldFilter filter = settings_filter(settings);
    const char *object = describe->name;
    Json *document = json_document_new();
    json_put_text(document, "object", object);
    Json *fields = json_put_array(document, "fields");
    for (const Field *field = describe->fields; field < describe->fields + describe->field_count; field++) {
        Json *out = json_put_object(fields, NULL);
        bool can_hash = hashing_covers(&hash_all, object, field);
        json_put_text(out, "name", field->name);
        json_put_text(out, "label", field->label);
        json_put_text(out, "type", field->type_name);
        json_put_text(out, "compound", field->compound);
        json_put_text(out, "gives_away", joined_excluded_part(&filter, describe, field->name));
        json_put_bool(out, "can_hash", can_hash);
        json_put_text(out, "excluded_by",
                      filter_allows(&included, object, field->name, field->compound)
                          ? wider_rule(settings->exclude, object, field, &request->arena)
                          : "include");
        json_put_text(out, "hashed_by", can_hash ? wider_rule(settings->hash, object, field, &request->arena) : NULL);
    }
    return document;
}

Json *api_setup_fields(Request *request, Err *err)
{
    return with_object(request, list_fields, err);
}

static Json *enable_events(Request *request, OrgClient *client, const Describe *describe, Err *err)
{
    const char *channel = request->settings.channel;
    ChannelKind kind = setup_channel_kind(channel);
    StrList event_entities = {0};
    bool created = false;
    if (!setup_event_entities(client, &request->arena, &event_entities, err))
        return NULL;
    if (event_entities.count > 0 && !setup_supports_events(event_entities, describe->name)) {
        request_refuse(request, HTTP_CONFLICT, "no_events", "Salesforce has no change events for %s", describe->name);
        (void)err_hint(err, "it is polled, with nothing to turn on");
        return NULL;
    }
    if (kind == CHANNEL_OF_OBJECT) {
        request_refuse(request, HTTP_CONFLICT, "no_events", "%s carries one object only", channel);
        (void)err_hint(err, "set `channel` to the standard channel, or a custom one");
        return NULL;
    }
    if ((kind == CHANNEL_CUSTOM && !setup_create_channel(client, channel, &created, err)) ||
        !setup_add_member(client, channel, describe->name, &created, err))
        return NULL;
    Json *out = json_document_new();
    json_put_text(out, "object", describe->name);
    json_put_text(out, "channel", channel);
    return out;
}

Json *api_setup_enable(Request *request, Err *err)
{
    return with_object(request, enable_events, err);
}
