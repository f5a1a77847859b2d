/* Splits a JSON reply into its records and the rest. */
#include "salesforce/record_stream.h"

#include <assert.h>
#include <stdio.h>

#include "salesforce/http/http.h"
#include "salesforce/rest_call.h"

static bool fail_malformed(Err *err)
{
    return org_fail(err, ORG_PASSING, "Salesforce's reply is not the JSON that was expected");
}

static Str without_last(Str text)
{
    return str_trim((Str){text.data, text.len - 1});
}

/* Whether the bracket that was just added to the envelope starts the records. */
static bool at_records(RecordStream *stream)
{
    Str text = str_trim(buf_str(&stream->envelope));
    if (stream->place != BEFORE_RECORDS || json_scan(&stream->envelope_scan, text) != JSON_SCAN_MORE ||
        stream->envelope_scan.in_string)
        return false;
    Str before = without_last(text);
    char key[64];
    snprintf(key, sizeof key, "\"%s\"", stream->key ? stream->key : "records");
    return before.len == 0 ||
           (stream->envelope_scan.depth == 2 && str_ends_with(before, ":") && str_ends_with(without_last(before), key));
}

static void enter_records(RecordStream *stream)
{
    assert(stream->place == BEFORE_RECORDS);
    stream->place = AMONG_RECORDS;
    /* Closed for a moment, the envelope so far parses, and may tell the size before the first record is handled. */
    buf_add_text(&stream->envelope, "]}");
    Err ignored;
    Json *head = json_parse(buf_str(&stream->envelope), NULL, &ignored);
    stream->envelope.len -= 2;
    json_int64(json_get(head, "totalSize"), &stream->early_size);
    json_free(head);
}

static bool hand_over(RecordStream *stream, Str text, Err *err)
{
    if (stream->text_handler)
        return stream->text_handler(stream->context, text, err);
    Json *record = rest_parse(text, err);
    bool ok = record && stream->handler(stream->context, record, err);
    json_free(record);
    return ok;
}

/* Each of these two consumes the start of *rest. */
static void take_envelope(RecordStream *stream, Str *rest)
{
    const char *bracket = memchr(rest->data, '[', rest->len);
    size_t length = bracket ? (size_t)(bracket - rest->data) + 1 : rest->len;
    buf_add(&stream->envelope, rest->data, length);
    *rest = (Str){rest->data + length, rest->len - length};
    if (bracket && at_records(stream))
        enter_records(stream);
}

static bool take_record(RecordStream *stream, Str *rest, bool *needs_more, Err *err)
{
    JsonScanResult result = json_scan(&stream->record_scan, *rest);
    *needs_more = result == JSON_SCAN_MORE;
    if (*needs_more)
        return true;
    size_t length = stream->record_scan.length;
    if (result != JSON_SCAN_DONE || length == 0)
        return fail_malformed(err);

    stream->count++;
    bool ok = hand_over(stream, (Str){rest->data, length}, err);
    stream->record_scan = (JsonScan){0};
    *rest = (Str){rest->data + length, rest->len - length};
    return ok;
}

bool record_stream_feed(void *context, Str chunk, Err *err)
{
    RecordStream *stream = context;
    size_t most_bytes = stream->most_bytes ? stream->most_bytes : HTTP_MAX_BUFFERED_BYTES;
    assert(stream->handler || stream->text_handler);
    if (stream->pending.len + stream->envelope.len + chunk.len > most_bytes)
        return org_fail(err, ORG_PASSING, "a record is over the limit of %zu MB", most_bytes >> 20);
    buf_add(&stream->pending, chunk.data, chunk.len);

    Str rest = buf_str(&stream->pending);
    for (bool needs_more = false; rest.len > 0 && !needs_more;) {
        char next = rest.data[0];
        if (stream->place != AMONG_RECORDS)
            take_envelope(stream, &rest);
        else if (next == ']')
            stream->place = AFTER_RECORDS;
        else if (next && strchr(", \t\r\n", next))
            rest = (Str){rest.data + 1, rest.len - 1};
        else if (!take_record(stream, &rest, &needs_more, err))
            return false;
    }
    if (rest.len < stream->pending.len)
        buf_drop_front(&stream->pending, stream->pending.len - rest.len);
    return true;
}

Json *record_stream_finish(RecordStream *stream, Err *err)
{
    if (stream->place == AMONG_RECORDS) {
        err_record(err, ERR_ORG, ORG_PASSING, "Salesforce's reply was cut off");
        return NULL;
    }
    Json *envelope = rest_parse(buf_str(&stream->envelope), err);
    if (envelope && stream->place == BEFORE_RECORDS) {
        fail_malformed(err);
        json_free(envelope);
        return NULL;
    }
    return envelope;
}

void record_stream_free(RecordStream *stream)
{
    buf_free(&stream->envelope);
    buf_free(&stream->pending);
}
