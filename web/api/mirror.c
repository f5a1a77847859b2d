#include "web/api/mirror.h"

#include "monitor/status_json.h"
#include "state/review/recent.h"
#include "state/review/verification.h"
#include "state/trend.h"
#include "web/api/reading.h"

enum { MOST_REJECTIONS = 1000, MOST_SCHEMA_CHANGES = 200 };

/* An absent parameter leaves *out as it is. */
static bool duration_parameter(const Request *request, const char *name, Millis *out, Err *err)
{
    const char *text = request_parameter(request, name);
    return !text || duration_parse(str_of(text), out) ||
           err_set(err, ERR_INPUT, "%s must be a duration, such as 5m", name);
}

static Json *read_status(Reading *reading, Err *err)
{
    Millis max_lag = TIME_NEVER;
    const Shape *shape = settings_shape(request_settings(reading->request, err));
    MirrorReport report = {0};
    Json *out = NULL;
    if (duration_parameter(reading->request, "max_lag", &max_lag, err) &&
        writer_load_shape(reading->sink, shape, &shape, err) && mirror_report_load_brief(reading->sink, &report, err)) {
        Status status = status_judge(&report, reading->label, clock_wall(), max_lag);
        out = status_document(&status);
        status_free(&status);
    }
    mirror_report_free(&report);
    return out;
}

Json *api_status(Request *request, Err *err)
{
    /* A mistyped parameter is refused before the target is opened, whatever state that is in. */
    Millis max_lag;
    return duration_parameter(request, "max_lag", &max_lag, err) ? reading_run(request, read_status, err) : NULL;
}

static void put_sample(Json *out, const TrendSample *sample)
{
    json_put_time(out, "at", sample->at);
    if (sample->lag == TIME_NONE)
        json_put_null(out, "lag_ms");
    else
        json_put_int(out, "lag_ms", sample->lag);
    json_put_int(out, "events", sample->events);
    json_put_int(out, "rows_read", sample->rows_read);
    json_put_int(out, "api_used", sample->api_used);
    json_put_int(out, "api_max", sample->api_max);
    json_put_int(out, "events_used", sample->events_used);
    json_put_int(out, "events_max", sample->events_max);
}

static Json *read_samples(Reading *reading, Err *err)
{
    Millis span = DAYS(1);
    TrendSample *samples;
    size_t count;
    if (!duration_parameter(reading->request, "span", &span, err) ||
        !trend_load(reading->sink, clock_wall() - time_earlier(span, TREND_KEPT), &reading->request->arena, &samples,
                    &count, err))
        return NULL;
    Json *out = json_document_new(), *list = json_put_array(out, "samples");
    for (size_t i = 0; i < count; i++)
        put_sample(json_put_object(list, NULL), &samples[i]);
    return out;
}

Json *api_samples(Request *request, Err *err)
{
    return reading_run(request, read_samples, err);
}

static void put_verification(Json *out, const Verification *verification)
{
    json_put_text(out, "object", verification->object);
    json_put_time(out, "verified_at", verification->verified_at);
    json_put_time(out, "loaded_at", verification->loaded_at);
    json_put_bool(out, "ok", verification->ok);
    json_put_bool(out, "repaired", verification->repaired);
    json_put_int(out, "org_rows", verification->org_rows);
    json_put_int(out, "mirror_rows", verification->mirror_rows);
    json_put_int(out, "missing", verification->missing);
    json_put_int(out, "extra", verification->extra);
    json_put_int(out, "different", verification->different);
    json_put_int(out, "stale", verification->stale);
    json_put_int(out, "pending", verification->pending);
    json_put_text(out, "problem", verification->problem);

    Err ignored;
    Json *examples = json_parse(str_of(verification->examples), NULL, &ignored);
    if (!json_is_array(examples) || !cJSON_AddItemToObject(out, "examples", examples)) {
        json_free(examples);
        json_put_array(out, "examples");
    }
}

static Json *read_verifications(Reading *reading, Err *err)
{
    Verification *verifications;
    size_t count;
    if (!verifications_load(reading->sink, &reading->request->arena, &verifications, &count, err))
        return NULL;
    Json *out = json_document_new(), *list = json_put_array(out, "verifications");
    for (size_t i = 0; i < count; i++)
        put_verification(json_put_object(list, NULL), &verifications[i]);
    return out;
}

Json *api_verifications(Request *request, Err *err)
{
    return reading_run(request, read_verifications, err);
}

static Json *read_rejections(Reading *reading, Err *err)
{
    RecentRejection *rejections;
    size_t count;
    if (!recent_rejections(reading->sink, MOST_REJECTIONS + 1, &reading->request->arena, &rejections, &count, err))
        return NULL;
    Json *out = json_document_new(), *list = json_put_array(out, "rejections");
    for (size_t i = 0; i < count && i < MOST_REJECTIONS; i++) {
        Json *item = json_put_object(list, NULL);
        json_put_text(item, "object", rejections[i].object);
        json_put_text(item, "id", rejections[i].id);
        json_put_text(item, "reason", rejections[i].reason);
        json_put_time(item, "rejected_at", rejections[i].rejected_at);
        json_put_time(item, "resolved_at", rejections[i].resolved_at);
    }
    json_put_bool(out, "more", count > MOST_REJECTIONS);
    return out;
}

Json *api_rejections(Request *request, Err *err)
{
    return reading_run(request, read_rejections, err);
}

static void put_columns(Json *list, const Table *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        if (i >= FIRST_OWN_COLUMN && i < FIRST_FIELD_COLUMN)
            continue;
        Json *out = json_put_object(list, NULL);
        json_put_text(out, "field", column->field.name);
        json_put_text(out, "label", column->field.label);
        json_put_text(out, "help", field_notes(&column->field).help);
        json_put_text(out, "column_name", column->name);
        json_put_text(out, "field_type", column->field.type_name);
        json_put_text(out, "state",
                      column_is_retired(column)         ? "retired"
                      : column->state == COLUMN_LOADING ? "loading"
                                                        : "live");
        json_put_bool(out, "hashed", column->field.hashed_with);
    }
}

static Json *read_table(Reading *reading, Err *err)
{
    const ObjectRecord *object = reading_named_object(reading, err);
    RecentSchemaChange *changes;
    size_t count;
    if (!object || !recent_schema_changes(reading->sink, object->table->object, MOST_SCHEMA_CHANGES,
                                          &reading->request->arena, &changes, &count, err))
        return NULL;
    Json *out = json_document_new();
    json_put_text(out, "object", object->table->object);
    json_put_text(out, "label", object->label);
    json_put_text(out, "table_name", object->table->name);
    put_columns(json_put_array(out, "columns"), object->table);
    Json *list = json_put_array(out, "schema_changes");
    for (size_t i = 0; i < count; i++) {
        Json *item = json_put_object(list, NULL);
        json_put_text(item, "field", changes[i].field);
        json_put_text(item, "change", changes[i].change);
        json_put_text(item, "old_column", changes[i].old_column);
        json_put_time(item, "applied_at", changes[i].applied_at);
    }
    return out;
}

Json *api_table(Request *request, Err *err)
{
    return reading_run(request, read_table, err);
}
