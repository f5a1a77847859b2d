#include "web/api/mirror.h"

#include "monitor/status_json.h"
#include "sinks/open.h"

/* NULL unless there is a mirror. */
static Sink *open_mirror(Request *request, Buf *label, Err *err)
{
    const Settings *settings = request_settings(request, err);
    if (!settings)
        return NULL;
    SinkOptions target = settings_sink_options(settings, request->stop);
    Sink *sink = sink_label(&target, label, err) ? sink_open(&target, SINK_READER, err) : NULL;
    if (!sink || sink->has_mirror)
        return sink;
    sink_close(sink);
    request_refuse(request, HTTP_NOT_FOUND, "no_mirror", "there is no mirror in %s", buf_text(label));
    (void)err_hint(err, "start one, or check the target and db_schema settings");
    return NULL;
}

Json *api_status(Request *request, Err *err)
{
    Millis max_lag = TIME_NEVER;
    const char *asked = request_parameter(request, "max_lag");
    if (asked && !duration_parse(str_of(asked), &max_lag))
        return request_refuse(request, HTTP_BAD_REQUEST, "input", "max_lag must be a duration, such as 5m");

    Buf label = {0};
    MirrorReport report = {0};
    Json *out = NULL;
    Sink *sink = open_mirror(request, &label, err);
    if (sink && mirror_report_load(sink, &report, err)) {
        Status status = status_judge(&report, buf_text(&label), clock_wall(), max_lag);
        out = status_document(&status);
        status_free(&status);
    }
    sink_close(sink);
    mirror_report_free(&report);
    buf_free(&label);
    return out;
}
