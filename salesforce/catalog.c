/* Describes objects, and asks for the org's allowances. */
#include "salesforce/catalog.h"

#include <stdio.h>

#include "base/log.h"
#include "events/avro/schema.h"
#include "salesforce/composite.h"
#include "salesforce/http/http.h"
#include "salesforce/object_hint.h"
#include "salesforce/org_refusal.h"
#include "salesforce/rest.h"
#include "schema/name.h"

static void mark_uncarried(Describe *describe, const AvroSchema *schema, Arena *arena)
{
    size_t count = 0;
    const ChangeField *leaves = avro_schema_leaves(schema, &count);
    const char **paths = arena_calloc(arena, count, sizeof *paths);
    for (size_t i = 0; i < count; i++)
        paths[i] = leaves[i].path;
    if (count > 0)
        describe_mark_uncarried(describe, (StrList){paths, count});
}

static const char *event_schema_path(const char *object, Arena *arena)
{
    return arena_printf(arena, "sobjects/%s/eventSchema?payloadFormat=COMPACT", name_event_of(object, arena));
}

static bool consult_event_schema(OrgClient *client, Describe *describe, Err *err)
{
    Arena arena = {0};
    Buf body = {0};
    const char *event = name_event_of(describe->name, &arena);
    RestCall call = {.path = event_schema_path(describe->name, &arena)};
    RestFailure failure;
    bool ok = rest_send(client, &call, &body, &failure, err);
    AvroSchema *schema = ok ? avro_schema_parse(buf_str(&body), err) : NULL;
    /* The resource is optional, so no refusal of it may stop a mirror; a spent allowance is waited out as usual. */
    ok = ok || (failure.status >= 300 && !err_is(err, ERR_ORG, ORG_API_LIMIT));
    if (schema) {
        mark_uncarried(describe, schema, &arena);
        avro_schema_free(schema);
    } else if (ok) {
        log_debug("doing without the schema of %s: %s", event, err->message);
    }
    buf_free(&body);
    arena_free(&arena);
    return ok;
}

static bool fail_unknown_object(const char *object, Err *err)
{
    err_record(err, ERR_ORG, ORG_BAD_OBJECT, "the org has no object %s, or the user may not see it", object);
    return err_hint(err,
                    "use the API name, such as Account or Invoice__c, and give the user the permission to read it");
}

static Describe *fetch_describe(OrgClient *client, const char *object, Err *err)
{
    char path[API_NAME_MAX + sizeof "sobjects//describe"];
    snprintf(path, sizeof path, "sobjects/%s/describe", object);
    RestFailure failure;
    Json *json = rest_json(client, NULL, path, NULL, &failure, err);
    if (!json && (failure.status == 404 || strcmp(failure.code, "INSUFFICIENT_ACCESS") == 0)) {
        fail_unknown_object(object, err);
        org_refusal_hint_for_object(object, err);
        if (failure.status == 404 && !org_is_setup_object(object))
            object_hint_add(client, object, err);
        return NULL;
    }
    Describe *describe = json ? describe_parse(json, err) : NULL;
    if (json && !describe) {
        err->kind = ERR_ORG;
        err->fault = describe_recognize(json) ? ORG_LASTING : ORG_PASSING;
    }
    if (!json)
        org_refusal_hint_for_object(object, err);
    if (!describe)
        err_record_context(err, "describing %s", object);
    json_free(json);
    return describe;
}

Describe *org_describe(OrgClient *client, const char *object, bool streamed, Err *err)
{
    if (!name_is_api_name(str_of(object))) {
        fail_unknown_object(object, err);
        return NULL;
    }
    Describe *describe = fetch_describe(client, object, err);
    if (!describe)
        return NULL;
    if (!describe->queryable) {
        err_record(err, ERR_ORG, ORG_BAD_OBJECT, "Salesforce does not let %s be queried", object);
        err_record_hint(err, "leave it out of objects; for change events, name the object itself, such as Account");
    } else if (!streamed || consult_event_schema(client, describe, err)) {
        return describe;
    } else {
        err_record_context(err, "describing the events of %s", object);
    }
    describe_free(describe);
    return NULL;
}

/* The orders that one round of requests is for. */
typedef struct {
    DescribeOrder **orders;
    bool *answered;
    const char **paths;
    size_t count;
} Round;

static Round round_new(size_t capacity, Arena *arena)
{
    return (Round){.orders = (DescribeOrder **)arena_calloc(arena, capacity, sizeof(DescribeOrder *)),
                   .answered = arena_calloc(arena, capacity, sizeof(bool)),
                   .paths = (const char **)arena_calloc(arena, capacity, sizeof(char *))};
}

static void round_add(Round *round, DescribeOrder *order, const char *path)
{
    round->orders[round->count] = order;
    round->paths[round->count++] = path;
}

static bool round_send(OrgClient *client, Round *round, CompositeHandler handler, Err *err)
{
    return composite_try_all(client, (StrList){round->paths, round->count}, COMPOSITE_MAX_REQUESTS, handler, round,
                             err);
}

static void take_describe(void *context, size_t index, Str body)
{
    DescribeOrder *order = ((Round *)context)->orders[index];
    Err ignored;
    Json *json = rest_parse(body, &ignored);
    Describe *describe = json ? describe_parse(json, &ignored) : NULL;

    json_free(json);
    if (describe && describe->queryable && str_is_any_case(str_of(describe->name), order->object))
        order->describe = describe;
    else
        describe_free(describe);
}

static void take_event_schema(void *context, size_t index, Str body)
{
    Round *round = context;
    Arena arena = {0};
    Err ignored;
    AvroSchema *schema = avro_schema_parse(body, &ignored);

    if (schema) {
        mark_uncarried(round->orders[index]->describe, schema, &arena);
        round->answered[index] = true;
        avro_schema_free(schema);
    }
    arena_free(&arena);
}

bool org_describe_many(OrgClient *client, DescribeOrder *orders, size_t count, Err *err)
{
    /* A composite reply waits for its slowest part, which is not worth a call or two. */
    enum { FEW = 5 };

    if (count <= FEW)
        return true;

    Arena arena = {0};
    Round describes = round_new(count, &arena), schemas = round_new(count, &arena);
    for (size_t i = 0; i < count; i++)
        if (name_is_api_name(str_of(orders[i].object)))
            round_add(&describes, &orders[i], arena_printf(&arena, "sobjects/%s/describe", orders[i].object));

    bool ok = round_send(client, &describes, take_describe, err);
    for (size_t i = 0; i < count; i++)
        if (orders[i].describe && orders[i].streamed)
            round_add(&schemas, &orders[i], event_schema_path(orders[i].describe->name, &arena));
    ok = ok && round_send(client, &schemas, take_event_schema, err);
    for (size_t i = 0; ok && i < schemas.count; i++)
        ok = schemas.answered[i] || consult_event_schema(client, schemas.orders[i]->describe, err);
    arena_free(&arena);
    return ok || err_wrap(err, "describing the objects");
}

static Allowance allowance_in(const Json *limits, const char *name)
{
    const Json *limit = json_get(limits, name);
    int64_t max = 0, remaining = 0;
    if (!json_int64(json_get(limit, "Max"), &max) || !json_int64(json_get(limit, "Remaining"), &remaining) ||
        max <= 0 || remaining < max - INT64_MAX)
        return (Allowance){0};
    return (Allowance){max - remaining, max};
}

bool org_limits(OrgClient *client, EventLimits *events, Err *err)
{
    *events = (EventLimits){0};
    RestFailure failure;
    Json *limits = rest_json(client, NULL, "limits", NULL, &failure, err);
    if (!limits && !rest_was_refused(&failure, err))
        return err_wrap(err, "asking for the org's allowances");
    events->daily = allowance_in(limits, "DailyDeliveredPlatformEvents");
    events->monthly = allowance_in(limits, "MonthlyPlatformEventsUsageEntitlement");
    if (events->monthly.max == 0)
        events->monthly = allowance_in(limits, "MonthlyPlatformEvents"); /* its name before API 48 */

    /* The two counts are not brought up to date together, so the more cautious one is taken. */
    Allowance listed = allowance_in(limits, "DailyApiRequests");
    Allowance header = rest_parse_limit_info(http_header(client_http(client), "Sforce-Limit-Info"));
    org_note_allowance(client_org(client), header.max > 0 && header.used >= listed.used ? header : listed);
    json_free(limits);
    return true;
}
