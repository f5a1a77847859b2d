#include "web/api/control.h"

#include <unistd.h>

#include "sinks/open.h"
#include "web/jobs.h"
#include "web/service.h"
#include "web/writer.h"

static bool names_an_org(const Settings *settings)
{
    return settings->url || settings->sf_org || settings->token_command || access(settings->login_file, F_OK) == 0;
}

static void put_settings(Json *out, Request *request)
{
    Failure failure = {0};
    const Settings *settings = request_settings(request, &failure.err);
    const char *path = site_settings_path(request->site);
    json_put_text(out, "file", path);
    json_put_bool(out, "file_exists", access(path, F_OK) == 0);
    json_put_bool(out, "has_org", settings && names_an_org(settings));

    Buf label = {0};
    SinkOptions target = settings ? settings_sink_options(settings, NULL) : (SinkOptions){0};
    bool ok = settings && sink_label(&target, &label, &failure.err);
    json_put_text(out, "target", ok ? buf_text(&label) : NULL);
    buf_free(&label);
    if (ok)
        json_put_null(out, "error");
    else
        failure_put(out, &failure);
}

Json *api_site(Request *request, Err *err)
{
    (void)err;
    Json *out = json_document_new();
    json_put_text(out, "version", SFMIRROR_VERSION);
    json_put_time(out, "now", clock_wall());
    put_settings(json_put_object(out, "settings"), request);
    writer_put_state(request->site->writer, json_put_object(out, "writer"));
    jobs_put_all(request->site->jobs, json_put_array(out, "jobs"));
    return out;
}

/* 0, which no job has, for anything but a number. */
static int64_t job_id(const Request *request)
{
    int64_t id = 0;
    return str_to_int64(str_of(request->name), &id) ? id : 0;
}

Json *api_job(Request *request, Err *err)
{
    (void)err;
    Json *out = jobs_document(request->site->jobs, job_id(request));
    return out ? out : request_refuse(request, HTTP_NOT_FOUND, "no_job", "there is no such job");
}

Json *api_job_cancel(Request *request, Err *err)
{
    jobs_cancel(request->site->jobs, job_id(request));
    return api_job(request, err);
}

Json *api_writer(Request *request, Err *err)
{
    (void)err;
    Json *out = json_document_new();
    writer_put_state(request->site->writer, out);
    writer_put_log(request->site->writer, json_put_array(out, "log"));
    service_put(request->site, json_put_object(out, "service"));
    return out;
}

Json *api_writer_start(Request *request, Err *err)
{
    WriterConsent consent;
    if (!request_switch(request, "allow_mass_delete", &consent.allow_mass_delete, err) ||
        !request_switch(request, "clear_excluded", &consent.clear_excluded, err) || !request_settings(request, err))
        return NULL;
    writer_start(request->site->writer, consent);
    return api_writer(request, err);
}

Json *api_writer_stop(Request *request, Err *err)
{
    writer_stop(request->site->writer);
    return api_writer(request, err);
}

Json *api_writer_reload(Request *request, Err *err)
{
    if (writer_reload(request->site->writer))
        return api_writer(request, err);
    request_refuse(request, HTTP_CONFLICT, "not_running", "this page is running no follow");
    (void)err_hint(err, "one that something else started reads its settings again on SIGHUP");
    return NULL;
}
