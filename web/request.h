/* One admitted call of the API, as its handler sees it. It owes nothing to the connection, so it can outlive it as a
 * job. Handlers run on many threads at once, each with a request of its own. */
#pragma once

#include "base/json/document.h"
#include "web/site.h"

typedef enum {
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_WRONG_METHOD = 405,
    HTTP_CONFLICT = 409,
    HTTP_LENGTH_REQUIRED = 411,
    HTTP_TOO_LARGE = 413,
    HTTP_TOO_MANY = 429,
    HTTP_BAD_GATEWAY = 502,
    HTTP_UNAVAILABLE = 503,
} HttpFailure;

/* Why a call failed. Unless request_refuse set them, the status and the code follow from the error's kind. */
typedef struct {
    Err err;
    HttpFailure status;
    const char *code; /* static, and stable for scripts */
} Failure;

typedef struct Request {
    const Site *site;
    Arena arena;
    const char *name; /* what the route's closing * stood for */
    Json *query;      /* an object of texts */
    Json *body;       /* an object, empty if none was sent */
    const Cancel *stop;
    Failure failure;

    void (*on_progress)(void *job, const char *step, int64_t done, int64_t total);
    void *job;

    Settings settings; /* use request_settings */
    bool has_settings;
} Request;

/* Returns the reply's document; or NULL, with `err` set, which is the request's own. */
typedef Json *Handler(Request *request, Err *err);

Request *web_request_new(const Site *site);
void web_request_free(Request *request);

/* The settings as they stood when this request first asked. NULL if they cannot be read. */
const Settings *request_settings(Request *request, Err *err);

/* A parameter of the address; NULL if it is absent. */
const char *request_parameter(const Request *request, const char *name);

/* A member of the body that is true or false. An absent one is false. */
bool request_switch(const Request *request, const char *key, bool *out, Err *err);

/* A member of the body that lists objects by API name. An absent one is empty. */
bool request_objects(Request *request, const char *key, StrList *out, Err *err);

/* Fails the request, and returns NULL for the handler to return. err_hint may follow. */
PRINTF_LIKE(4, 5) Json *request_refuse(Request *request, HttpFailure status, const char *code, const char *format, ...);

/* Tells whoever watches the job. `total` is -1 while it is not known. */
void request_progress(const Request *request, const char *step, int64_t done, int64_t total);

HttpFailure failure_status(const Failure *failure);

/* Adds "error": {"status", "code", "message", "hint"}. */
void failure_put(Json *parent, const Failure *failure);
