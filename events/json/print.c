/* Writes a Change as JSON, straight into the buffer: its values are slices, which cJSON cannot take. */
#include "events/json/print.h"

#include <assert.h>
#include <inttypes.h>

#include "events/header.h"

static void add_separator(Buf *out)
{
    assert(out->len > 0);
    char last = out->data[out->len - 1];
    if (last != '{' && last != '[')
        buf_add_char(out, ',');
}

static void add_element(Buf *out, Str text)
{
    add_separator(out);
    json_add_string(out, text);
}

static void add_key(Buf *out, Str key)
{
    add_element(out, key);
    buf_add_char(out, ':');
}

static void add_text_member(Buf *out, const char *key, const char *text)
{
    if (text) {
        add_key(out, str_of(key));
        json_add_string(out, str_of(text));
    }
}

static void add_header(Buf *out, const Change *change)
{
    buf_add_text(out, "\"" HEADER_KEY "\":{");
    add_text_member(out, "entityName", change->object);
    buf_add_text(out, ",\"recordIds\":[");
    if (change->whole_object)
        add_element(out, str_of(change->type == CHANGE_GAP_OVERFLOW ? OVERFLOW_ID : "*"));
    for (size_t i = 0; i < change->id_count; i++)
        add_element(out, str_of(change->ids[i]));
    buf_add_char(out, ']');
    add_text_member(out, "changeType", change_type_name(change->type));
    add_text_member(out, "changeOrigin", change->origin);
    add_text_member(out, "transactionKey", change->transaction_key);
    buf_printf(out, ",\"sequenceNumber\":%" PRId64 ",\"commitTimestamp\":%" PRId64 ",\"commitNumber\":%" PRId64,
               change->sequence_number, change->commit_at, change->commit_number);
    add_text_member(out, "commitUser", change->commit_user);
    if (change->ends_transaction)
        buf_add_text(out, ",\"isTransactionEnd\":true");
    buf_add_text(out, ",\"changedFields\":[");
    for (size_t i = 0; change->type == CHANGE_UPDATE && i < change->field_count; i++)
        add_element(out, str_of(change->fields[i].path));
    buf_add_text(out, "]}");
}

static void add_value(Buf *out, Raw value)
{
    if (value.kind == RAW_NULL) {
        buf_add_text(out, "null");
    } else if (value.kind == RAW_TEXT) {
        json_add_string(out, value.text);
    } else if (value.kind == RAW_DIFF) {
        buf_add_text(out, "{\"diff\":");
        json_add_string(out, value.text);
        buf_add_char(out, '}');
    } else {
        buf_add(out, value.text.data, value.text.len);
    }
}

static Str top_name(const ChangeField *field)
{
    return (Str){field->path, strcspn(field->path, ".")};
}

/* `fields` share their top-level name. Where the first is the compound itself, its null stands for them all. */
static void add_member(Buf *out, const ChangeField *fields, size_t count)
{
    Str name = top_name(fields);
    add_key(out, name);
    if (fields->path[name.len] == '\0') {
        add_value(out, fields->value);
        return;
    }
    buf_add_char(out, '{');
    for (size_t i = 0; i < count; i++) {
        add_key(out, str_of(fields[i].path + name.len + 1));
        add_value(out, fields[i].value);
    }
    buf_add_char(out, '}');
}

static void add_payload(Buf *out, const Change *change)
{
    add_key(out, str_of("payload"));
    buf_add_char(out, '{');
    add_header(out, change);
    const ChangeField *fields = change->fields;
    for (size_t first = 0, end = 0; first < change->field_count; first = end) {
        while (end < change->field_count && str_equal(top_name(&fields[first]), top_name(&fields[end])))
            end++;
        add_member(out, &fields[first], end - first);
    }
    buf_add_char(out, '}');
}

static void add_types(Buf *out, const Change *change)
{
    buf_add_text(out, ",\"types\":{");
    for (size_t i = 0; i < change->field_count; i++) {
        if (change->fields[i].type != TYPE_UNKNOWN)
            add_text_member(out, change->fields[i].path,
                            change->fields[i].is_hash ? HASH_TYPE_NAME : type_name(change->fields[i].type));
    }
    buf_add_char(out, '}');
    if (change->lists_empty_fields)
        buf_add_text(out, ",\"listsEmptyFields\":true");
}

static void add_replay_id(Buf *out, const char *replay_id)
{
    int64_t number;
    buf_add_text(out, ",\"event\":{\"replayId\":");
    if (replay_id[0] != '0' && str_to_int64(str_of(replay_id), &number))
        buf_add_text(out, replay_id);
    else
        json_add_string(out, str_of(replay_id));
    buf_add_char(out, '}');
}

void change_add_json(Buf *out, const Change *change, const char *channel)
{
    buf_add_char(out, '{');
    add_text_member(out, "channel", channel);
    add_key(out, str_of("data"));
    buf_add_char(out, '{');
    add_text_member(out, "schema", change->schema_id);
    add_payload(out, change);
    add_types(out, change);
    if (change->replay_id)
        add_replay_id(out, change->replay_id);
    buf_add_text(out, "}}");
}
