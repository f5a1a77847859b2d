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

bool reading_find_object(Reading *reading, const char *name, const ObjectRecord **out, Err *err)
{
    *out = NULL;
    if (!reading->objects &&
        !objects_load_with(reading->sink, COLUMNS_WHERE_RETIRED, &reading->objects, &reading->object_count, err))
        return false;
    for (size_t i = 0; i < reading->object_count; i++) {
        if (str_is_any_case(str_of(reading->objects[i].table->object), name)) {
            *out = &reading->objects[i];
            return object_load_columns(reading->sink, &reading->objects[i], err);
        }
    }
    return true;
}

const ObjectRecord *reading_named_object(Reading *reading, Err *err)
{
    const char *name = reading->request->name;
    const ObjectRecord *object;
    if (!reading_find_object(reading, name, &object, err))
        return NULL;
    if (!object)
        request_refuse(reading->request, HTTP_NOT_FOUND, "no_object", "%.80s is not mirrored in this target", name);
    return object;
}
