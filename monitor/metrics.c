/* The HTTP side of monitoring, on libmicrohttpd. The writer leaves a copy of its figures here, and a scrape formats
 * them. */
#include "monitor/metrics.h"

#include <assert.h>
#include <microhttpd.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/log.h"
#include "monitor/address.h"
#include "monitor/metrics_text.h"
#include "monitor/page/health.h"
#include "monitor/page/style.h"

/* The server's own limit leaves room for connections that were dropped and are not closed yet. */
enum { MOST_CONNECTIONS = 96, SERVER_LIMIT = 2 * MOST_CONNECTIONS, IDLE_SECONDS = 10 };

typedef struct {
    Arena arena;
    Snapshot snapshot;
} OwnedSnapshot;

struct Metrics {
    struct MHD_Daemon *daemon;
    Address address;
    Watch *watch;
    struct MHD_Connection *connections[MOST_CONNECTIONS]; /* oldest first; only the server's thread uses them */
    size_t connection_count;
    pthread_mutex_t lock; /* for what follows */
    OwnedSnapshot last;
    bool has_snapshot;
    const char *verdict;
    Millis observed_at;
};

static void copy_snapshot(OwnedSnapshot *to, const Snapshot *from)
{
    arena_reset(&to->arena);
    ObjectSnapshot *objects = arena_calloc(&to->arena, from->object_count, sizeof *objects);
    for (size_t i = 0; i < from->object_count; i++) {
        objects[i] = from->objects[i];
        objects[i].name = arena_strdup(&to->arena, objects[i].name);
        objects[i].reading = arena_strdup(&to->arena, objects[i].reading);
    }
    to->snapshot = *from;
    to->snapshot.objects = objects;
}

void metrics_observe(Metrics *metrics, const Snapshot *snapshot)
{
    pthread_mutex_lock(&metrics->lock);
    copy_snapshot(&metrics->last, snapshot);
    metrics->has_snapshot = true;
    metrics->verdict = health_of_snapshot(snapshot);
    metrics->observed_at = clock_monotonic();
    pthread_mutex_unlock(&metrics->lock);
}

static const char *health_fault(Metrics *metrics, Millis *snapshot_age)
{
    pthread_mutex_lock(&metrics->lock);
    *snapshot_age = clock_monotonic() - metrics->observed_at;
    const char *fault = health_now(metrics->verdict, *snapshot_age);
    pthread_mutex_unlock(&metrics->lock);
    return fault;
}

/* Each of these appends a body, and returns the HTTP status. */

static unsigned compose_probe(const char *fault, Buf *body)
{
    buf_printf(body, "%s\n", fault ? fault : "ok");
    return fault ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK;
}

static unsigned compose_health(Metrics *metrics, Buf *body)
{
    Millis age;
    return compose_probe(health_fault(metrics, &age), body);
}

static unsigned compose_liveness(Metrics *metrics, Buf *body)
{
    return compose_probe(liveness_fault(watch_signs(metrics->watch)), body);
}

static unsigned compose_readiness(Metrics *metrics, Buf *body)
{
    return compose_probe(readiness_fault(watch_signs(metrics->watch)), body);
}

static unsigned compose_metrics(Metrics *metrics, Buf *body)
{
    OwnedSnapshot last = {0};
    pthread_mutex_lock(&metrics->lock);
    Millis age = clock_monotonic() - metrics->observed_at;
    metrics_add_process(body, !health_now(metrics->verdict, age), age);
    bool has_snapshot = metrics->has_snapshot;
    copy_snapshot(&last, &metrics->last.snapshot);
    pthread_mutex_unlock(&metrics->lock);
    if (has_snapshot)
        metrics_add_snapshot(body, &last.snapshot);
    arena_free(&last.arena);

    WatchView view = watch_open_view(metrics->watch);
    if (view.status)
        metrics_add_lakes(body, view.status->report, clock_wall());
    metrics_add_findings(body, &view.problems, &view.warnings);
    watch_close_view(metrics->watch, &view);
    return MHD_HTTP_OK;
}

static unsigned compose_page(Metrics *metrics, Buf *body)
{
    Millis age;
    const char *fault = health_fault(metrics, &age);
    WatchView view = watch_open_view(metrics->watch);
    health_page_add(body, &view, fault);
    watch_close_view(metrics->watch, &view);
    return MHD_HTTP_OK;
}

static unsigned compose_style(Metrics *metrics, Buf *body)
{
    (void)metrics;
    buf_add_text(body, health_style);
    return MHD_HTTP_OK;
}

static unsigned compose_not_found(Metrics *metrics, Buf *body)
{
    (void)metrics;
    buf_add_text(body, "try /, /metrics, /healthz, /livez or /readyz\n");
    return MHD_HTTP_NOT_FOUND;
}

static unsigned compose_not_allowed(Metrics *metrics, Buf *body)
{
    (void)metrics;
    buf_add_text(body, "only GET and HEAD are served\n");
    return MHD_HTTP_METHOD_NOT_ALLOWED;
}

#define PLAIN_TEXT "text/plain; version=0.0.4; charset=utf-8"

typedef struct {
    const char *path, *content_type;
    unsigned (*compose)(Metrics *metrics, Buf *body);
} Route;

static Route route_of(const char *method, const char *path)
{
    static const Route routes[] = {
        {"/", "text/html; charset=utf-8", compose_page},
        {"/" HEALTH_STYLE_NAME, "text/css; charset=utf-8", compose_style},
        {"/metrics", PLAIN_TEXT, compose_metrics},
        {"/healthz", PLAIN_TEXT, compose_health},
        {"/livez", PLAIN_TEXT, compose_liveness},
        {"/readyz", PLAIN_TEXT, compose_readiness},
    };
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return (Route){path, PLAIN_TEXT, compose_not_allowed};
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (strcmp(path, routes[i].path) == 0)
            return routes[i];
    return (Route){path, PLAIN_TEXT, compose_not_found};
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path, const char *method,
                              const char *version, const char *upload, size_t *upload_size, void **request_state)
{
    (void)version, (void)upload, (void)upload_size, (void)request_state;
    Route route = route_of(method, path);
    Buf body = {0};
    unsigned status = route.compose(context, &body);

    struct MHD_Response *response = MHD_create_response_from_buffer(body.len, body.data, MHD_RESPMEM_MUST_COPY);
    buf_free(&body);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, route.content_type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response, "Content-Security-Policy", HEALTH_PAGE_POLICY);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static void forget_connection(Metrics *metrics, const struct MHD_Connection *connection)
{
    size_t kept = 0;
    for (size_t i = 0; i < metrics->connection_count; i++)
        if (metrics->connections[i] != connection)
            metrics->connections[kept++] = metrics->connections[i];
    metrics->connection_count = kept;
}

static void drop_oldest_connection(Metrics *metrics)
{
    assert(metrics->connection_count > 0);
    struct MHD_Connection *oldest = metrics->connections[0];
    const union MHD_ConnectionInfo *info = MHD_get_connection_info(oldest, MHD_CONNECTION_INFO_CONNECTION_FD);
    if (info)
        shutdown(info->connect_fd, SHUT_RDWR);
    forget_connection(metrics, oldest);
}

/* A new connection displaces the oldest, so that no number of idle ones keeps a probe waiting. */
static void track_connection(void *context, struct MHD_Connection *connection, void **connection_state,
                             enum MHD_ConnectionNotificationCode event)
{
    (void)connection_state;
    Metrics *metrics = context;
    if (event != MHD_CONNECTION_NOTIFY_STARTED) {
        forget_connection(metrics, connection);
        return;
    }
    if (metrics->connection_count == MOST_CONNECTIONS)
        drop_oldest_connection(metrics);
    assert(metrics->connection_count < MOST_CONNECTIONS);
    metrics->connections[metrics->connection_count++] = connection;
}

static bool serve(Metrics *metrics, const char *address, Err *err)
{
    if (!address_parse(address, &metrics->address, err))
        return false;
    int listener = address_listen(&metrics->address, err);
    if (listener < 0)
        return err_hint(err, "give each follow on this host a free address of its own");
    metrics->daemon = MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, metrics,
                                       MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
                                       (unsigned)SERVER_LIMIT, MHD_OPTION_NOTIFY_CONNECTION, track_connection, metrics,
                                       MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    return metrics->daemon || err_set(err, ERR_USAGE, "cannot start the HTTP server");
}

Metrics *metrics_start(const char *address, Watch *watch, Err *err)
{
    Metrics *metrics = xcalloc(1, sizeof *metrics);
    metrics->watch = watch;
    pthread_mutex_init(&metrics->lock, NULL);
    metrics->observed_at = clock_monotonic();
    if (!serve(metrics, address, err)) {
        (void)err_wrap(err, "metrics");
        metrics_stop(metrics);
        return NULL;
    }
    const char *host = metrics->address.host;
    bool is_ipv6 = strchr(host, ':');
    log_info("serving http://%s%s%s:%d/metrics and /healthz, and a health page at /", is_ipv6 ? "[" : "", host,
             is_ipv6 ? "]" : "", metrics->address.port);
    return metrics;
}

int metrics_port(const Metrics *metrics)
{
    return metrics->address.port;
}

void metrics_stop(Metrics *metrics)
{
    if (!metrics)
        return;
    if (metrics->daemon)
        MHD_stop_daemon(metrics->daemon);
    pthread_mutex_destroy(&metrics->lock);
    arena_free(&metrics->last.arena);
    free(metrics);
}
