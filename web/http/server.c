#include "web/http/server.h"

#include <stdlib.h>

#include "web/http/reply.h"
#include "web/routes.h"

enum { MOST_CONNECTIONS = 128, IDLE_SECONDS = 20, HEAD_LIMIT = 32 << 10, BODY_LIMIT = 1 << 20 };

struct Server {
    struct MHD_Daemon *daemon;
    Access *access;
    const Site *site;
};

static enum MHD_Result refuse(Connection *connection, HttpFailure status, const char *code, const char *message,
                              const char *hint)
{
    Failure failure = {.status = status, .code = code};
    (void)err_set(&failure.err, ERR_INPUT, "%s", message);
    (void)err_hint(&failure.err, "%s", hint);
    return reply_failure(connection, &failure);
}

static bool is_api(const char *path)
{
    return str_starts_with(str_of(path), "/api/");
}

static bool only_reads(const char *method)
{
    return strcmp(method, MHD_HTTP_METHOD_GET) == 0 || strcmp(method, MHD_HTTP_METHOD_HEAD) == 0;
}

static bool has_token(const Server *server, Connection *connection)
{
    const char *cookie = MHD_lookup_connection_value(connection, MHD_COOKIE_KIND, access_cookie_name(server->access));
    return access_admits(server->access, cookie, header_of(connection, MHD_HTTP_HEADER_AUTHORIZATION));
}

/* Another port of this host counts as the same site for cookies, and its GET has no Origin. */
static bool is_from_elsewhere(Connection *connection, const char *path)
{
    const char *sender = header_of(connection, "Sec-Fetch-Site");
    return !access_is_own_origin(header_of(connection, MHD_HTTP_HEADER_HOST),
                                 header_of(connection, MHD_HTTP_HEADER_ORIGIN)) ||
           (is_api(path) && (text_equal(sender, "cross-site") || text_equal(sender, "same-site")));
}

/* Judges the head alone, so that a refused body is never read. False if it has replied. */
static bool admit(const Server *server, Connection *connection, const char *path, enum MHD_Result *result)
{
    const char *declared = header_of(connection, MHD_HTTP_HEADER_CONTENT_LENGTH);
    int64_t length = 0;
    if (!access_is_own_host(server->access, header_of(connection, MHD_HTTP_HEADER_HOST)))
        *result = refuse(connection, HTTP_FORBIDDEN, "foreign_host", "this page does not answer to that name",
                         "use the address that sfmirror ui printed, or name the host in ui_host");
    else if (is_from_elsewhere(connection, path))
        *result = refuse(connection, HTTP_FORBIDDEN, "foreign_origin", "another site sent this request",
                         "a proxy must pass the Host header on unchanged");
    else if (is_api(path) && !has_token(server, connection))
        *result = refuse(connection, HTTP_UNAUTHORIZED, "no_token", "the token is missing or wrong",
                         "open the address that sfmirror ui printed, or send Authorization: Bearer TOKEN");
    else if (header_of(connection, MHD_HTTP_HEADER_TRANSFER_ENCODING))
        *result = refuse(connection, HTTP_LENGTH_REQUIRED, "no_length", "a body needs a Content-Length", "");
    else if (declared && (!str_to_int64(str_of(declared), &length) || length > (is_api(path) ? BODY_LIMIT : 0)))
        *result = refuse(connection, HTTP_TOO_LARGE, "too_large", "only the API takes a body, of 1 MB at most", "");
    else
        return true;
    return false;
}

static enum MHD_Result serve_page(const Server *server, Connection *connection, const char *method, const char *path)
{
    const Asset *asset = asset_find(path);
    const char *offered = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "token");
    if (offered && only_reads(method) && access_redeem(server->access, offered))
        return reply_welcome(connection, access_cookie_name(server->access), access_cookie_value(server->access));
    if (!(asset && asset_is_public(asset)) && !has_token(server, connection))
        return reply_asset(connection, HTTP_UNAUTHORIZED, asset_find("/locked.html"));
    if (!asset)
        return refuse(connection, HTTP_NOT_FOUND, "not_found", "there is nothing at this address", "the page is at /");
    if (!only_reads(method))
        return refuse(connection, HTTP_WRONG_METHOD, "wrong_method", "this address takes GET", "");
    /* A spent ticket, in a browser that has its cookie, should leave the address bar too. */
    if (offered && !asset_is_public(asset))
        return reply_welcome(connection, access_cookie_name(server->access), access_cookie_value(server->access));
    return reply_asset(connection, MHD_HTTP_OK, asset);
}

static enum MHD_Result add_parameter(void *query, enum MHD_ValueKind kind, const char *name, const char *value)
{
    (void)kind;
    if (!json_get(query, name))
        json_put_text(query, name, value ? value : "");
    return MHD_YES;
}

static bool parse_body(Request *request, Str text)
{
    Err *err = &request->failure.err;
    if (str_trim(text).len == 0)
        return true;
    Json *body = json_parse(text, NULL, err);
    if (!body)
        return err_wrap(err, "the body is not JSON");
    json_free(request->body);
    request->body = body;
    return json_is_object(body) || err_set(err, ERR_INPUT, "the body must be a JSON object");
}

static bool prefers(Connection *connection, const char *preference)
{
    Str rest = str_of(header_of(connection, "Prefer")), piece;
    while (str_split(&rest, ',', &piece))
        if (str_is_any_case(str_trim(piece), preference))
            return true;
    return false;
}

/* A browser reports each failed status as a fault of the page, so the page asks for its failures under 200. */
static enum MHD_Result reply_outcome(Connection *connection, Json *document, const Failure *failure)
{
    if (!document && !prefers(connection, "errors-in-body"))
        return reply_failure(connection, failure);
    if (!document) {
        document = json_document_new();
        json_put_bool(document, "failed", true);
        failure_put(document, failure);
    }
    return reply_document(connection, MHD_HTTP_OK, document);
}

static enum MHD_Result reply_of_job(Jobs *jobs, Connection *connection, int64_t id)
{
    Json *started = prefers(connection, "respond-async") ? jobs_document(jobs, id) : NULL;
    if (started)
        return reply_document(connection, MHD_HTTP_ACCEPTED, started);
    Failure failure;
    Json *document = jobs_wait(jobs, id, &failure);
    return reply_outcome(connection, document, &failure);
}

static enum MHD_Result serve_api(const Server *server, Connection *connection, const char *method, const char *path,
                                 Str body)
{
    Request *request = web_request_new(server->site);
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, request->query);
    const Route *route = route_find(only_reads(method) ? MHD_HTTP_METHOD_GET : method, path, request);
    Json *document = NULL;
    if (route && parse_body(request, body)) {
        int64_t job = route->job.name ? jobs_start(server->site->jobs, route->job, route->handler, request) : 0;
        if (job)
            return reply_of_job(server->site->jobs, connection, job);
        if (!route->job.name)
            document = route->handler(request, &request->failure.err);
    }
    enum MHD_Result result = reply_outcome(connection, document, &request->failure);
    web_request_free(request);
    return result;
}

/* Called for the head, for each piece of the body, and once more at its end. */
static enum MHD_Result answer(void *context, Connection *connection, const char *path, const char *method,
                              const char *version, const char *upload, size_t *upload_size, void **state)
{
    (void)version;
    const Server *server = context;
    Buf *body = *state;
    enum MHD_Result result = MHD_YES;
    if (!body) {
        if (admit(server, connection, path, &result))
            *state = xcalloc(1, sizeof *body);
        return result;
    }
    if (*upload_size > 0) {
        buf_add(body, upload, *upload_size);
        *upload_size = 0;
        return body->len <= BODY_LIMIT ? MHD_YES : MHD_NO;
    }
    return is_api(path) ? serve_api(server, connection, method, path, buf_str(body))
                        : serve_page(server, connection, method, path);
}

static void forget_body(void *context, Connection *connection, void **state, enum MHD_RequestTerminationCode why)
{
    (void)context, (void)connection, (void)why;
    if (*state)
        buf_free(*state);
    free(*state);
    *state = NULL;
}

Server *server_start(int listener, Access *access, const Site *site, Err *err)
{
    Server *server = xmalloc(sizeof *server);
    *server = (Server){.access = access, .site = site};
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, server,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEAD_LIMIT,
        MHD_OPTION_NOTIFY_COMPLETED, forget_body, NULL, MHD_OPTION_END);
    if (server->daemon)
        return server;
    free(server);
    (void)err_set(err, ERR_USAGE, "cannot start the HTTP server");
    return NULL;
}

void server_stop(Server *server)
{
    MHD_stop_daemon(server->daemon);
    free(server);
}
