#include "salesforce/read/gathered.h"

#include <assert.h>
#include <stdio.h>

#include "base/log.h"
#include "salesforce/read/by_query.h"
#include "salesforce/rest.h"
#include "salesforce/rest_query.h"

/* The reply is held as text, of which one record at a time is parsed. Reads whose part lies beyond go alone. */
enum { MOST_REPLY_BYTES = 4 << 20 };

typedef struct {
    GatheredRead *read;
    Reader reader;
    char reference[sizeof "\"read0\""]; /* in its quotes */
} Member;

typedef struct {
    Member members[READ_MAX_GATHERED];
    size_t count;
    Buf request, reply;
} SharedCall;

static void add_member(SharedCall *call, OrgClient *client, GatheredRead *read, ReadHandler handler)
{
    Member *member = &call->members[call->count];
    Buf path = {0}, url = {0};
    Err ignored;

    *member = (Member){.read = read, .reader = reader_new(client, read->spec, handler, read->context)};
    if (reader_check_names(&member->reader, &ignored) && read_first_page_path(&member->reader, &path)) {
        (void)snprintf(member->reference, sizeof member->reference, "\"read%c\"", (char)('0' + call->count));
        buf_printf(&url, "/services/data/v%s/%s", org_api_version(client_org(client)), buf_text(&path));
        buf_printf(&call->request, "%s{\"method\":\"GET\",\"referenceId\":%s,\"url\":", call->count++ > 0 ? "," : "",
                   member->reference);
        json_add_string(&call->request, buf_str(&url));
        buf_add_char(&call->request, '}');
    } else {
        pager_free(&member->reader.pager);
    }
    buf_free(&path);
    buf_free(&url);
}

static bool keep_reply(void *context, Str chunk, Err *err)
{
    Buf *reply = context;

    if (reply->len + chunk.len > MOST_REPLY_BYTES)
        return org_fail(err, ORG_PASSING, "the reply is over the limit of %d MB", MOST_REPLY_BYTES >> 20);
    buf_add(reply, chunk.data, chunk.len);
    return true;
}

static void take_sub_reply(SharedCall *call, Str sub_reply)
{
    Str body = {0}, reference = {0}, status = {0}, key, value;
    JsonWalk walk = json_walk(sub_reply);

    while (json_walk_next(&walk, &key, &value)) {
        if (str_is(key, "body"))
            body = value;
        else if (str_is(key, "referenceId"))
            reference = value;
        else if (str_is(key, "httpStatusCode"))
            status = value;
    }
    if (walk.broken || !str_is(status, "200") || body.len == 0)
        return;
    for (Member *member = call->members; member < call->members + call->count; member++)
        if (member->read->pause == PAUSE_TO_GO_ALONE && str_is(reference, member->reference))
            member->read->pause = read_first_page_from(&member->reader, body);
}

/* A reply that was cut off still serves the reads whose parts came whole. */
static void take_reply(SharedCall *call)
{
    Str reply = buf_str(&call->reply), sub_reply;
    const char *list = reply.len > 0 ? memchr(reply.data, '[', reply.len) : NULL;

    if (!list)
        return;
    JsonWalk walk = json_walk((Str){list, reply.len - (size_t)(list - reply.data)});
    while (json_walk_next(&walk, NULL, &sub_reply))
        take_sub_reply(call, sub_reply);
}

static void send_call(SharedCall *call, OrgClient *client)
{
    RestCall post = {.path = "composite",
                     .body = buf_text(&call->request),
                     .patience = QUERY_PATIENCE,
                     .sink = keep_reply,
                     .sink_context = &call->reply};
    Err err;

    if (!reader_may_call(&call->members[0].reader, &err) || !rest_send(client, &post, NULL, NULL, &err))
        log_debug("a call for %zu reads failed: %s", call->count, err.message);
    take_reply(call);
}

void org_read_gathered(OrgClient *client, GatheredRead *reads, size_t count, ReadHandler handler)
{
    SharedCall call = {0};

    assert(count <= READ_MAX_GATHERED);
    buf_add_text(&call.request, "{\"allOrNone\":false,\"compositeRequest\":[");
    for (size_t i = 0; i < count; i++) {
        assert(reads[i].spec->ids.count == 0 && !reads[i].spec->cursor);
        reads[i].pause = PAUSE_TO_GO_ALONE;
        add_member(&call, client, &reads[i], handler);
    }
    buf_add_text(&call.request, "]}");
    if (call.count > 0)
        send_call(&call, client);
    for (size_t i = 0; i < call.count; i++)
        pager_free(&call.members[i].reader.pager);
    buf_free(&call.request);
    buf_free(&call.reply);
}
