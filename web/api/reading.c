#include "web/api/reading.h"

#include <stdlib.h>

#include "sinks/open.h"

Json *reading_run(Request *request, ReadMirror *read, Err *err)
{
    const Settings *settings = request_settings(request, err);
    if (!settings)
        return NULL;
    SinkOptions target = settings_sink_options(settings, request->stop);
    Buf label = {0};
    Reading reading = {.request = request};
    reading.sink = sink_label(&target, &label, err) ? sink_open(&target, SINK_READER, err) : NULL;
    reading.label = buf_text(&label);

    Json *out = NULL;
    if (reading.sink && reading.sink->has_mirror) {
        out = read(&reading, err);
    } else if (reading.sink) {
        request_refuse(request, HTTP_NOT_FOUND, "no_mirror", "there is no mirror in %s", reading.label);
        (void)err_hint(err, "start one, or check the target and db_schema settings");
    }
    for (size_t i = 0; i < reading.object_count; i++)
        object_record_free(&reading.objects[i]);
    free(reading.objects);
    sink_close(reading.sink);
    buf_free(&label);
    return out;
}

const ObjectRecord *reading_find_object(const Reading *reading, const char *name)
{
    for (size_t i = 0; i < reading->object_count; i++)
        if (str_is_any_case(str_of(reading->objects[i].table->object), name))
            return &reading->objects[i];
    return NULL;
}

const ObjectRecord *reading_named_object(Reading *reading, Err *err)
{
    assert(!reading->objects);
    bool ok =
        sink_begin(reading->sink, err) && objects_load(reading->sink, &reading->objects, &reading->object_count, err);
    sink_rollback(reading->sink);
    if (!ok)
        return NULL;
    const ObjectRecord *object = reading_find_object(reading, reading->request->name);
    if (!object)
        request_refuse(reading->request, HTTP_NOT_FOUND, "no_object", "%.80s is not mirrored in this target",
                       reading->request->name);
    return object;
}
