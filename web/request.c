#include "web/request.h"

#include <stdlib.h>

#include "settings/options.h"

enum { MOST_OBJECTS = 5000 };

Request *web_request_new(const Site *site)
{
    Request *request = xcalloc(1, sizeof *request);
    request->site = site;
    request->stop = site->stop;
    request->query = json_document_new();
    request->body = json_document_new();
    return request;
}

void web_request_free(Request *request)
{
    if (!request)
        return;
    settings_free(&request->settings);
    json_free(request->query);
    json_free(request->body);
    arena_free(&request->arena);
    free(request);
}

const Settings *request_settings(Request *request, Err *err)
{
    if (!request->has_settings) {
        settings_free(&request->settings);
        request->settings = (Settings){0};
        request->has_settings = site_load_settings(request->site, &request->settings, err);
    }
    return request->has_settings ? &request->settings : NULL;
}

const char *request_parameter(const Request *request, const char *name)
{
    return json_text(json_get(request->query, name));
}

bool request_switch(const Request *request, const char *key, bool *out, Err *err)
{
    const Json *member = json_get(request->body, key);
    *out = json_is_true(member);
    return !member || json_is_bool(member) || err_set(err, ERR_INPUT, "%s must be true or false", key);
}

bool request_objects(Request *request, const char *key, StrList *out, Err *err)
{
    const Json *list = json_get(request->body, key);
    if ((list && !json_is_array(list)) || json_count(list) > MOST_OBJECTS)
        return err_set(err, ERR_INPUT, "%s must be a list of at most %d API names", key, MOST_OBJECTS);
    const char **names = arena_calloc(&request->arena, json_count(list), sizeof *names);
    *out = (StrList){names, 0};
    json_each (item, list) {
        const char *name = json_text(item);
        /* A name may become a child's argument, where a dash would make it a flag. */
        if (!name || !ascii_is_letter(*name) || !option_check_object(name, err))
            return err_set(err, ERR_INPUT, "%s must hold API names, such as Account", key);
        if (!strlist_has(*out, name))
            names[out->count++] = name;
    }
    return true;
}

Json *request_refuse(Request *request, HttpFailure status, const char *code, const char *format, ...)
{
    Buf message = {0};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&message, format, arguments);
    va_end(arguments);
    request->failure = (Failure){.status = status, .code = code};
    (void)err_set(&request->failure.err, ERR_INPUT, "%s", buf_text(&message));
    buf_free(&message);
    return NULL;
}

void request_progress(const Request *request, const char *step, int64_t done, int64_t total)
{
    if (request->on_progress)
        request->on_progress(request->job, step, done, total);
}

static const struct {
    HttpFailure status;
    const char *code;
} BY_KIND[] = {
    [ERR_USAGE] = {HTTP_BAD_REQUEST, "settings"}, [ERR_INPUT] = {HTTP_BAD_REQUEST, "input"},
    [ERR_ORG] = {HTTP_BAD_GATEWAY, "salesforce"}, [ERR_TARGET] = {HTTP_UNAVAILABLE, "target"},
    [ERR_LOCKED] = {HTTP_CONFLICT, "locked"},
};

HttpFailure failure_status(const Failure *failure)
{
    assert(failure->err.kind != ERR_NONE);
    return failure->code ? failure->status : BY_KIND[failure->err.kind].status;
}

void failure_put(Json *parent, const Failure *failure)
{
    Json *out = json_put_object(parent, "error");
    json_put_int(out, "status", failure_status(failure));
    json_put_text(out, "code", failure->code ? failure->code : BY_KIND[failure->err.kind].code);
    json_put_text(out, "message", failure->err.message);
    json_put_text(out, "hint", *failure->err.hint ? failure->err.hint : NULL);
}
