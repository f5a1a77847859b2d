#include "web/routes.h"

#include "web/api/actions.h"
#include "web/api/control.h"
#include "web/api/mirror.h"
#include "web/api/timeline.h"
#include "web/setup/asking.h"
#include "web/setup/editing.h"
#include "web/setup/signing_in.h"

/* clang-format off */
static const Route ROUTES[] = {
    {"GET",    "/api/site",           api_site,          {0}},
    {"GET",    "/api/jobs/*",         api_job,           {0}},
    {"DELETE", "/api/jobs/*",         api_job_cancel,    {0}},
    {"GET",    "/api/writer",         api_writer,        {0}},
    {"POST",   "/api/writer/start",   api_writer_start,  {0}},
    {"POST",   "/api/writer/stop",    api_writer_stop,   {0}},
    {"POST",   "/api/writer/reload",  api_writer_reload, {0}},

    {"GET",    "/api/status",         api_status,        {0}},
    {"GET",    "/api/samples",        api_samples,       {0}},
    {"GET",    "/api/verifications",  api_verifications, {0}},
    {"GET",    "/api/rejections",     api_rejections,    {0}},
    {"GET",    "/api/tables/*",       api_table,         {0}},
    {"GET",    "/api/history/*",      api_history,       {0}},
    {"GET",    "/api/timeline/*",     api_timeline,      {0}},

    {"POST",   "/api/check",          api_check,         {"check", JOB_ONE_AT_A_TIME}},
    {"POST",   "/api/verify",         api_verify,        {"verify", JOB_ONE_AT_A_TIME}},
    {"POST",   "/api/backfill",       api_backfill,      {"backfill", JOB_ONE_AT_A_TIME}},

    {"GET",    "/api/setup",                   api_setup,                   {0}},
    {"POST",   "/api/setup",                   api_setup_choose,            {0}},
    {"DELETE", "/api/setup",                   api_setup_discard,           {0}},
    {"POST",   "/api/setup/credentials",       api_setup_credentials,       {0}},
    {"POST",   "/api/setup/save",              api_setup_save,              {0}},
    {"POST",   "/api/setup/sign-in",           api_setup_sign_in,           {"sign_in", JOB_ONE_AT_A_TIME}},
    {"POST",   "/api/setup/sign-in/address",   api_setup_sign_in_paste,     {0}},
    {"POST",   "/api/setup/check",             api_setup_check,             {"setup", JOB_MANY_AT_ONCE}},
    {"POST",   "/api/setup/check/login",       api_setup_check_login,       {"setup", JOB_MANY_AT_ONCE}},
    {"POST",   "/api/setup/check/destination", api_setup_check_destination, {"setup", JOB_MANY_AT_ONCE}},
    {"POST",   "/api/setup/objects",           api_setup_objects,           {"setup", JOB_MANY_AT_ONCE}},
    {"POST",   "/api/setup/fields/*",          api_setup_fields,            {"setup", JOB_MANY_AT_ONCE}},
    {"POST",   "/api/setup/enable/*",          api_setup_enable,            {"setup", JOB_MANY_AT_ONCE}},
};
/* clang-format on */

/* Returns what the * stands for, which is empty in a pattern with none; or NULL. */
static const char *match(const char *pattern, const char *path)
{
    size_t fixed = strcspn(pattern, "*");
    if (strncmp(pattern, path, fixed) != 0)
        return NULL;
    const char *rest = path + fixed;
    bool fits = pattern[fixed] ? *rest && !strchr(rest, '/') : !*rest;
    return fits ? rest : NULL;
}

const Route *route_find(const char *method, const char *path, Request *request)
{
    const char *other_method = NULL;
    for (const Route *route = ROUTES; route < ROUTES + COUNT_OF(ROUTES); route++) {
        const char *name = match(route->path, path);
        if (name && strcmp(route->method, method) == 0) {
            request->name = arena_strdup(&request->arena, name);
            return route;
        }
        if (name)
            other_method = route->method;
    }
    if (other_method)
        request_refuse(request, HTTP_WRONG_METHOD, "wrong_method", "this address takes %s", other_method);
    else
        request_refuse(request, HTTP_NOT_FOUND, "not_found", "there is nothing at this address");
    return NULL;
}
