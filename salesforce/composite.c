#include "salesforce/composite.h"

#include <assert.h>

#include "base/arena.h"
#include "base/log.h"
#include "salesforce/rest.h"
#include "salesforce/rest_query.h"

typedef struct {
    CompositeHandler handler;
    void *context;
    size_t first_index, count;
    size_t most_bytes; /* 0 for the usual limit */
    bool answered[COMPOSITE_MAX_REQUESTS];
} Composite;

static bool fail_mismatched(Err *err)
{
    return org_fail(err, ORG_PASSING, "Salesforce's composite reply does not answer each request once");
}

static bool take_reply(void *context, Str reply, Err *err)
{
    Composite *composite = context;
    Str body = {0}, reference = {0}, status_text = {0}, key, value;
    JsonWalk walk = json_walk(reply);
    int64_t number = 0, status = 0;

    while (json_walk_next(&walk, &key, &value)) {
        if (str_is(key, "body"))
            body = value;
        else if (str_is(key, "referenceId"))
            reference = value;
        else if (str_is(key, "httpStatusCode"))
            status_text = value;
    }
    if (walk.broken || !str_take(&reference, '"') || !str_take(&reference, 'r') ||
        !str_to_int64((Str){reference.data, reference.len - 1}, &number) || (uint64_t)number >= composite->count ||
        composite->answered[number] || !str_to_int64(status_text, &status))
        return fail_mismatched(err);
    composite->answered[number] = true;
    if (status == 200 && body.len > 0)
        composite->handler(composite->context, composite->first_index + (size_t)number, body);
    return true;
}

static void add_requests(Buf *body, const char *version, const char *const *paths, size_t count)
{
    Arena arena = {0};

    buf_add_text(body, "{\"allOrNone\":false,\"compositeRequest\":[");
    for (size_t i = 0; i < count; i++) {
        buf_printf(body, "%s{\"method\":\"GET\",\"referenceId\":\"r%zu\",\"url\":", i > 0 ? "," : "", i);
        json_add_string(body, str_of(arena_printf(&arena, "/services/data/v%s/%s", version, paths[i])));
        buf_add_char(body, '}');
    }
    buf_add_text(body, "]}");
    arena_free(&arena);
}

static bool send_part(OrgClient *client, StrList paths, Composite composite, RestFailure *failure, Err *err)
{
    RecordStream replies = {.text_handler = take_reply,
                            .context = &composite,
                            .key = "compositeResponse",
                            .most_bytes = composite.most_bytes};
    Buf body = {0};

    assert(composite.count > 0 && composite.count <= COMPOSITE_MAX_REQUESTS);
    add_requests(&body, org_api_version(client_org(client)), paths.items + composite.first_index, composite.count);

    RestCall call = {.path = "composite",
                     .body = buf_text(&body),
                     .patience = QUERY_PATIENCE,
                     .sink = record_stream_feed,
                     .sink_context = &replies};
    Json *envelope = rest_send(client, &call, NULL, failure, err) ? record_stream_finish(&replies, err) : NULL;
    bool ok = envelope && ((size_t)replies.count == composite.count || fail_mismatched(err));

    json_free(envelope);
    record_stream_free(&replies);
    buf_free(&body);
    return ok;
}

bool composite_get(OrgClient *client, StrList paths, size_t most_bytes, CompositeHandler handler, void *context,
                   Err *err)
{
    Composite whole = {.handler = handler, .context = context, .count = paths.count, .most_bytes = most_bytes};

    return send_part(client, paths, whole, NULL, err);
}

bool composite_try_all(OrgClient *client, StrList paths, size_t per_call, CompositeHandler handler, void *context,
                       Err *err)
{
    enum { TRIES = 2 };
    Composite part = {.handler = handler, .context = context};
    unsigned failures = 0;

    while (part.first_index < paths.count && failures < TRIES) {
        size_t left = paths.count - part.first_index;
        RestFailure failure;

        part.count = left < per_call ? left : per_call;
        if (send_part(client, paths, part, &failure, err)) {
            failures = 0;
        } else if (rest_was_refused(&failure, err) || err_is(err, ERR_ORG, ORG_PASSING)) {
            log_debug("doing without a composite call: %s", err->message);
            failures++;
        } else {
            return false;
        }
        part.first_index += part.count;
    }
    return true;
}
