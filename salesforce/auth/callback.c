/* The loopback server of a sign-in, on libmicrohttpd. */
#include "salesforce/auth/callback.h"

#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <openssl/crypto.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/log.h"
#include "base/text/codec.h"

enum { MOST_CONNECTIONS = 64, IDLE_SECONDS = 10 };

static const char PATH[] = "/OauthRedirect";

struct Callback {
    char *state;
    Buf url;
    struct MHD_Daemon *ipv4, *ipv6; /* a browser may take localhost for either */
    Cancel *answered;
    pthread_mutex_t lock; /* for the answer, until `answered` is raised */
    CallbackAnswer answer;
};

typedef enum { OFFER_CODE, OFFER_DENIAL, OFFER_WRONG_STATE, OFFER_EMPTY, OFFER_LATE } Offer;

static void answer_free(CallbackAnswer *answer)
{
    free(answer->code);
    free(answer->error);
    free(answer->error_description);
}

/* Decoded, for the caller to free. NULL if it is absent or empty. */
static char *find_parameter(Str query, const char *name)
{
    for (Str pair, key; str_split(&query, '&', &pair);) {
        if (!str_split(&pair, '=', &key) || !str_is(key, name) || pair.len == 0)
            continue;
        Buf spaced = {0}, value = {0};
        for (size_t i = 0; i < pair.len; i++)
            buf_add_char(&spaced, (char)(pair.data[i] == '+' ? ' ' : pair.data[i]));
        percent_decode(&value, buf_str(&spaced));
        buf_free(&spaced);
        buf_text(&value);
        return value.data;
    }
    return NULL;
}

static bool has_right_state(const Callback *callback, Str query)
{
    char *state = find_parameter(query, "state");
    size_t length = strlen(callback->state);
    bool is_right = state && strlen(state) == length && CRYPTO_memcmp(state, callback->state, length) == 0;
    free(state);
    return is_right;
}

static Offer offer(Callback *callback, Str address)
{
    Str query = {"", 0}, before;
    if (str_split(&address, '?', &before))
        (void)str_split(&address, '#', &query);
    CallbackAnswer answer = {.error = find_parameter(query, "error"),
                             .error_description = find_parameter(query, "error_description")};
    answer.code = answer.error ? NULL : find_parameter(query, "code");

    Offer outcome = answer.code ? OFFER_CODE : OFFER_DENIAL;
    pthread_mutex_lock(&callback->lock);
    if (!answer.code && !answer.error) {
        outcome = OFFER_EMPTY;
    } else if (!has_right_state(callback, query)) {
        outcome = OFFER_WRONG_STATE;
    } else if (callback->answer.code || callback->answer.error) {
        outcome = OFFER_LATE;
    } else {
        callback->answer = answer;
        answer = (CallbackAnswer){0};
    }
    pthread_mutex_unlock(&callback->lock);
    answer_free(&answer);
    return outcome;
}

bool callback_paste(Callback *callback, Str address, Err *err)
{
    if (address.len > CALLBACK_MAX_ADDRESS_BYTES)
        return err_set(err, ERR_INPUT, "that address is longer than %d bytes", CALLBACK_MAX_ADDRESS_BYTES);
    Offer outcome = offer(callback, str_trim(address));
    if (outcome == OFFER_EMPTY) {
        err_record(err, ERR_INPUT, 0, "that address holds no answer from Salesforce");
        return err_hint(err, "sign in, then paste the whole address that starts with %s?code=", callback_url(callback));
    }
    if (outcome == OFFER_WRONG_STATE) {
        err_record(err, ERR_INPUT, 0, "that address belongs to another sign-in: its state is wrong");
        return err_hint(err, "open the address of this sign-in, and paste the whole of the one that it ends at");
    }
    cancel_raise(callback->answered);
    return true;
}

typedef struct {
    char *target; /* the path and query, as they were sent */
    bool is_the_answer;
} Request;

static void *begin_request(void *context, const char *target, struct MHD_Connection *connection)
{
    (void)context, (void)connection;
    Request *request = xcalloc(1, sizeof *request);
    request->target = xstrdup(target ? target : "");
    return request;
}

/* Only now may the waiting thread stop the server, or the browser would show a broken connection. */
static void end_request(void *context, struct MHD_Connection *connection, void **request_state,
                        enum MHD_RequestTerminationCode how)
{
    (void)connection, (void)how;
    const Callback *callback = context;
    Request *request = *request_state;
    if (!request)
        return;
    if (request->is_the_answer)
        cancel_raise(callback->answered);
    free(request->target);
    free(request);
    *request_state = NULL;
}

typedef struct {
    unsigned status;
    const char *heading, *text;
} Page;

static Page choose_page(Callback *callback, const char *method, const char *path, Request *request)
{
    static const Page pages[] = {
        [OFFER_CODE] = {MHD_HTTP_OK, "Access allowed", "Close this tab and return to sfmirror, which does the rest."},
        [OFFER_DENIAL] = {MHD_HTTP_OK, "Not signed in", "Salesforce gave no access. Return to sfmirror to see why."},
        [OFFER_WRONG_STATE] = {MHD_HTTP_BAD_REQUEST, "This is another sign-in",
                               "Open the address that sfmirror shows now. It is still waiting."},
        [OFFER_EMPTY] = {MHD_HTTP_BAD_REQUEST, "No answer from Salesforce", "Open the address that sfmirror shows."},
        [OFFER_LATE] = {MHD_HTTP_CONFLICT, "Already answered", "Close this tab and return to sfmirror."},
    };
    if (strcmp(path, PATH) != 0)
        return (Page){MHD_HTTP_NOT_FOUND, "Not found", "This port only receives a sign-in."};
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0)
        return (Page){MHD_HTTP_METHOD_NOT_ALLOWED, "Not allowed", "Only GET is served."};
    if (strlen(request->target) > CALLBACK_MAX_ADDRESS_BYTES)
        return (Page){MHD_HTTP_URI_TOO_LONG, "Too long", "No answer from Salesforce has so long an address."};
    Offer outcome = offer(callback, str_of(request->target));
    if (outcome == OFFER_WRONG_STATE)
        log_warn("refused an answer that belongs to another sign-in, since its state is wrong; still waiting");
    request->is_the_answer = outcome == OFFER_CODE || outcome == OFFER_DENIAL;
    return pages[outcome];
}

static enum MHD_Result serve(void *context, struct MHD_Connection *connection, const char *path, const char *method,
                             const char *version, const char *upload, size_t *upload_size, void **request_state)
{
    (void)version, (void)upload, (void)upload_size;
    Page page = choose_page(context, method, path, *request_state);
    Buf body = {0};
    buf_printf(&body,
               "<!doctype html><html lang=en><meta name=color-scheme content='light dark'><title>sfmirror</title>"
               "<body style='font:1.1rem system-ui;margin:20vh 1rem;text-align:center'><h1>%s</h1><p>%s</p>\n",
               page.heading, page.text);
    struct MHD_Response *response = MHD_create_response_from_buffer(body.len, body.data, MHD_RESPMEM_MUST_COPY);
    buf_free(&body);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "text/html; charset=utf-8");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, MHD_HTTP_METHOD_GET);
    enum MHD_Result result = MHD_queue_response(connection, page.status, response);
    MHD_destroy_response(response);
    return result;
}

/* Fills in a port of 0. NULL, with errno set, on failure. */
static struct MHD_Daemon *start_server(Callback *callback, struct sockaddr *address, socklen_t size)
{
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return NULL;
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 || bind(fd, address, size) != 0 ||
        listen(fd, MOST_CONNECTIONS) != 0 || getsockname(fd, address, &size) != 0) {
        int cause = errno;
        close(fd);
        errno = cause;
        return NULL;
    }
    return MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, serve, callback, MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_URI_LOG_CALLBACK, begin_request, NULL, MHD_OPTION_NOTIFY_COMPLETED, end_request, callback,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)CALLBACK_MAX_REQUEST_BYTES, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
}

static bool start_servers(Callback *callback, int port)
{
    struct sockaddr_in ipv4 = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    callback->ipv4 = start_server(callback, (struct sockaddr *)&ipv4, sizeof ipv4);
    if (!callback->ipv4)
        return false;
    buf_printf(&callback->url, "http://localhost:%d%s", ntohs(ipv4.sin_port), PATH);
    buf_text(&callback->url);

    /* A host may lack IPv6; but if another program has the port there, the browser would go to that one. */
    struct sockaddr_in6 ipv6 = {.sin6_family = AF_INET6, .sin6_port = ipv4.sin_port, .sin6_addr = in6addr_loopback};
    callback->ipv6 = start_server(callback, (struct sockaddr *)&ipv6, sizeof ipv6);
    return callback->ipv6 || errno != EADDRINUSE;
}

Callback *callback_listen(int port, const char *state, Err *err)
{
    Callback *callback = xcalloc(1, sizeof *callback);
    callback->state = xstrdup(state);
    callback->answered = cancel_new();
    pthread_mutex_init(&callback->lock, NULL);
    if (start_servers(callback, port))
        return callback;
    err_record(err, ERR_USAGE, 0, "cannot listen on localhost:%d: %s", port, strerror(errno));
    err_record_hint(err,
                    "end the other sign-in, which may be the sf CLI's; or choose another port with --port, and add "
                    "http://localhost:PORT%s to the app's callback URLs",
                    PATH);
    callback_free(callback);
    return NULL;
}

void callback_free(Callback *callback)
{
    if (!callback)
        return;
    if (callback->ipv4)
        MHD_stop_daemon(callback->ipv4);
    if (callback->ipv6)
        MHD_stop_daemon(callback->ipv6);
    answer_free(&callback->answer);
    pthread_mutex_destroy(&callback->lock);
    cancel_free(callback->answered);
    buf_free(&callback->url);
    free(callback->state);
    free(callback);
}

const char *callback_url(const Callback *callback)
{
    return callback->url.data;
}

const CallbackAnswer *callback_answer(const Callback *callback)
{
    return cancel_raised(callback->answered) ? &callback->answer : NULL;
}

int callback_fd(const Callback *callback)
{
    return cancel_fd(callback->answered);
}
