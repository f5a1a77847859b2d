/* Builds the document of `status --json`. */
#include "monitor/status_json.h"

static void put_int_if(Json *out, const char *key, int64_t number, bool known)
{
    if (known)
        json_put_int(out, key, number);
    else
        json_put_null(out, key);
}

static void put_time(Json *out, const char *key, Millis time)
{
    char text[TIME_TEXT_SIZE];
    json_put_text(out, key, time_in_range(time) && time_format(time, text) ? text : NULL);
}

static void put_lag(Json *out, Millis lag)
{
    char seconds[TIME_TEXT_SIZE];
    snprintf(seconds, sizeof seconds, "%.3f", (double)lag / 1000);
    if (lag == TIME_NONE)
        json_put_null(out, "lag_seconds");
    else
        json_put_digits(out, "lag_seconds", seconds);
}

static void put_checkpoint(Json *out, const Checkpoint *checkpoint)
{
    json_put_text(out, "source", checkpoint->source == SOURCE_APPLY ? "apply" : "org");
    json_put_text(out, "state", run_state_name(checkpoint->exists ? checkpoint->state : RUN_STOPPED));
    put_time(out, "state_since", checkpoint->state_since);
    json_put_text(out, "org_id", checkpoint->org_id);
    json_put_text(out, "transport", checkpoint->transport);
    json_put_text(out, "channel", checkpoint->channel);
    json_put_text(out, "replay_id", checkpoint->replay_id);
    json_put_text(out, "transaction_key", checkpoint->transaction_key);
    put_time(out, "commit_at", checkpoint->commit_at);
    put_time(out, "applied_at", checkpoint->applied_at);
    put_time(out, "synced_until", checkpoint->synced_until);
    put_time(out, "heartbeat_at", checkpoint->heartbeat_at);
    json_put_int(out, "events", checkpoint->events);
    json_put_int(out, "transactions", checkpoint->transactions);
    json_put_int(out, "splits", checkpoint->splits);
    json_put_text(out, "last_error", checkpoint->last_error);
    put_time(out, "error_at", checkpoint->error_at);
    put_int_if(out, "api_used", checkpoint->api_used, checkpoint->api_max > 0);
    put_int_if(out, "api_max", checkpoint->api_max, checkpoint->api_max > 0);
    put_int_if(out, "events_used", checkpoint->events_used, checkpoint->events_max > 0);
    put_int_if(out, "events_max", checkpoint->events_max, checkpoint->events_max > 0);
    put_int_if(out, "monthly_events_used", checkpoint->monthly_events_used, checkpoint->monthly_events_max > 0);
    put_int_if(out, "monthly_events_max", checkpoint->monthly_events_max, checkpoint->monthly_events_max > 0);
}

static void put_object(Json *out, const ObjectRecord *object, const ObjectWork *work, Millis now)
{
    json_put_text(out, "object", object->table->object);
    json_put_text(out, "table_name", object->table->name);
    json_put_text(out, "mode", object->polled ? "poll" : "stream");
    json_put_text(out, "state", object_state_name(object->state));
    json_put_int(out, "row_count", object->row_count);
    json_put_int(out, "erased", object->erased);
    put_lag(out, object_lag(object, now));
    json_put_text(out, "where", object->row_filter);
    json_put_text(out, "schema_id", object->schema_id);
    put_time(out, "synced_until", object->synced_until);
    put_time(out, "audited_until", object->audited_until);
    put_time(out, "loaded_at", object->loaded_at);
    put_time(out, "refreshed_at", object->refreshed_at);
    json_put_int(out, "audit_finds", object->audit_finds);
    json_put_int(out, "unheard", object->unheard);
    json_put_text(out, "last_error", object->last_error);
    json_put_text(out, "blocked_by", object->blocked_by);
    json_put_int(out, "repairs_queued", work->repairs_queued);
    json_put_int(out, "reads_queued", work->reads_queued);
    json_put_text(out, "versions_table", work->versions_table);
    json_put_int(out, "rows_in_doubt", work->rows_in_doubt);
    json_put_int(out, "hashed_fields", work->hashed_fields);
    json_put_text(out, "reading", work->reading);
    put_int_if(out, "rows_read", work->rows_read, work->reading);
    put_int_if(out, "rows_total", work->rows_total, work->reading && work->rows_total >= 0);
}

static void put_lake(Json *out, const LakeRecord *lake, Millis now)
{
    json_put_text(out, "lake", lake->lake);
    put_lag(out, lake_lag(lake, now));
    put_time(out, "snapshot_at", lake->snapshot_at);
    json_put_text(out, "last_error", lake->last_error);
}

static void put_diagnostics(Json *list, const Diagnostics *diagnostics)
{
    for (size_t i = 0; i < diagnostics->count; i++) {
        const Diagnostic *diagnostic = &diagnostics->items[i];
        Json *out = json_put_object(list, NULL);
        json_put_text(out, "code", diagnostic->code);
        json_put_text(out, "object", diagnostic->object);
        json_put_text(out, "message", diagnostic->message);
        json_put_text(out, "hint", diagnostic->hint);
    }
}

Json *status_document(const Status *status)
{
    const MirrorReport *report = status->report;
    Json *out = json_document_new();
    json_put_bool(out, "ok", status->problems.count == 0);
    json_put_text(out, "target", status->target);
    json_put_text(out, "shape", report->object_count > 0 ? shape_traits(report->objects[0].table->shape)->name : NULL);
    put_lag(out, status->lag);
    json_put_bool(out, "writer_alive", status->writer_alive);
    json_put_text(out, "command", report->writer.command);
    json_put_text(out, "holder", report->writer.holder);
    put_checkpoint(out, status->checkpoint);
    json_put_int(out, "repairs_queued", report->repairs_queued);
    json_put_int(out, "reads_queued", report->reads_queued);
    json_put_int(out, "rejections_unresolved", report->rejections_unresolved);

    if (report->apply.exists)
        put_checkpoint(json_put_object(out, "apply"), &report->apply);
    else
        json_put_null(out, "apply");
    Json *objects = json_put_array(out, "objects");
    for (size_t i = 0; i < report->object_count; i++)
        put_object(json_put_object(objects, NULL), &report->objects[i], &report->work[i], status->now);
    Json *lakes = json_put_array(out, "lakes");
    for (size_t i = 0; i < report->lake_count; i++)
        put_lake(json_put_object(lakes, NULL), &report->lakes[i], status->now);
    put_diagnostics(json_put_array(out, "problems"), &status->problems);
    put_diagnostics(json_put_array(out, "warnings"), &status->warnings);
    return out;
}
