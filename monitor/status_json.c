/* `status --json`. Scripts depend on these keys, so only add to them. What is not known is null, never absent. */
#include "monitor/status.h"

#include <inttypes.h>

#include "base/json/json.h"

/* Starts a member, or an array's element if `key` is NULL. */
static void put_key(Buf *out, const char *key)
{
    if (!strchr("{[", out->data[out->len - 1]))
        buf_add_char(out, ',');
    if (key)
        buf_printf(out, "\"%s\":", key);
}

static void put_raw(Buf *out, const char *key, const char *json)
{
    put_key(out, key);
    buf_add_text(out, json);
}

static void put_text(Buf *out, const char *key, const char *text)
{
    put_raw(out, key, text ? "" : "null");
    if (text)
        json_add_string(out, str_of(text));
}

static void put_number(Buf *out, const char *key, int64_t number)
{
    put_key(out, key);
    buf_printf(out, "%" PRId64, number);
}

static void put_number_if(Buf *out, const char *key, int64_t number, bool known)
{
    if (known)
        put_number(out, key, number);
    else
        put_text(out, key, NULL);
}

static void put_time(Buf *out, const char *key, Millis time)
{
    char text[TIME_TEXT_SIZE];
    put_text(out, key, time_in_range(time) && time_format(time, text) ? text : NULL);
}

static void put_lag(Buf *out, Millis lag)
{
    put_raw(out, "lag_seconds", lag == TIME_NONE ? "null" : "");
    if (lag != TIME_NONE)
        buf_printf(out, "%.3f", (double)lag / 1000);
}

static void put_checkpoint(Buf *out, const Checkpoint *checkpoint)
{
    put_text(out, "source", checkpoint->source == SOURCE_APPLY ? "apply" : "org");
    put_text(out, "state", run_state_name(checkpoint->exists ? checkpoint->state : RUN_STOPPED));
    put_time(out, "state_since", checkpoint->state_since);
    put_text(out, "org_id", checkpoint->org_id);
    put_text(out, "transport", checkpoint->transport);
    put_text(out, "channel", checkpoint->channel);
    put_text(out, "replay_id", checkpoint->replay_id);
    put_text(out, "transaction_key", checkpoint->transaction_key);
    put_time(out, "commit_at", checkpoint->commit_at);
    put_time(out, "applied_at", checkpoint->applied_at);
    put_time(out, "synced_until", checkpoint->synced_until);
    put_time(out, "heartbeat_at", checkpoint->heartbeat_at);
    put_number(out, "events", checkpoint->events);
    put_number(out, "transactions", checkpoint->transactions);
    put_number(out, "splits", checkpoint->splits);
    put_text(out, "last_error", checkpoint->last_error);
    put_time(out, "error_at", checkpoint->error_at);
    put_number_if(out, "api_used", checkpoint->api_used, checkpoint->api_max > 0);
    put_number_if(out, "api_max", checkpoint->api_max, checkpoint->api_max > 0);
    put_number_if(out, "events_used", checkpoint->events_used, checkpoint->events_max > 0);
    put_number_if(out, "events_max", checkpoint->events_max, checkpoint->events_max > 0);
    put_number_if(out, "monthly_events_used", checkpoint->monthly_events_used, checkpoint->monthly_events_max > 0);
    put_number_if(out, "monthly_events_max", checkpoint->monthly_events_max, checkpoint->monthly_events_max > 0);
}

static void put_object(Buf *out, const ObjectRecord *object, const ObjectWork *work, Millis now)
{
    put_raw(out, NULL, "{");
    put_text(out, "object", object->table->object);
    put_text(out, "table_name", object->table->name);
    put_text(out, "mode", object->polled ? "poll" : "stream");
    put_text(out, "state", object_state_name(object->state));
    put_number(out, "row_count", object->row_count);
    put_lag(out, object_lag(object, now));
    put_text(out, "schema_id", object->schema_id);
    put_time(out, "synced_until", object->synced_until);
    put_time(out, "audited_until", object->audited_until);
    put_time(out, "loaded_at", object->loaded_at);
    put_time(out, "refreshed_at", object->refreshed_at);
    put_number(out, "audit_finds", object->audit_finds);
    put_number(out, "unheard", object->unheard);
    put_text(out, "last_error", object->last_error);
    put_text(out, "blocked_by", object->blocked_by);
    put_number(out, "repairs_queued", work->repairs_queued);
    put_number(out, "reads_queued", work->reads_queued);
    put_text(out, "reading", work->reading);
    put_number_if(out, "rows_read", work->rows_read, work->reading);
    put_number_if(out, "rows_total", work->rows_total, work->reading && work->rows_total >= 0);
    buf_add_char(out, '}');
}

static void put_diagnostics(Buf *out, const char *key, const Diagnostics *diagnostics)
{
    put_raw(out, key, "[");
    for (size_t i = 0; i < diagnostics->count; i++) {
        const Diagnostic *diagnostic = &diagnostics->items[i];
        put_raw(out, NULL, "{");
        put_text(out, "code", diagnostic->code);
        put_text(out, "object", diagnostic->object);
        put_text(out, "message", diagnostic->message);
        put_text(out, "hint", diagnostic->hint);
        buf_add_char(out, '}');
    }
    buf_add_char(out, ']');
}

void status_add_json(Buf *out, const Status *status)
{
    const MirrorReport *report = status->report;
    buf_add_char(out, '{');
    put_raw(out, "ok", status->problems.count == 0 ? "true" : "false");
    put_text(out, "target", status->target);
    put_lag(out, status->lag);
    put_raw(out, "writer_alive", status->writer_alive ? "true" : "false");
    put_text(out, "command", report->writer.command);
    put_text(out, "holder", report->writer.holder);
    put_checkpoint(out, status->checkpoint);
    put_number(out, "repairs_queued", report->repairs_queued);
    put_number(out, "reads_queued", report->reads_queued);
    put_number(out, "rejections_unresolved", report->rejections_unresolved);

    put_raw(out, "apply", report->apply.exists ? "{" : "null");
    if (report->apply.exists) {
        put_checkpoint(out, &report->apply);
        buf_add_char(out, '}');
    }
    put_raw(out, "objects", "[");
    for (size_t i = 0; i < report->object_count; i++)
        put_object(out, &report->objects[i], &report->work[i], status->now);
    buf_add_char(out, ']');
    put_diagnostics(out, "problems", &status->problems);
    put_diagnostics(out, "warnings", &status->warnings);
    buf_add_char(out, '}');
}
