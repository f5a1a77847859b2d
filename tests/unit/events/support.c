/* See support.h. */
#include "tests/unit/events/support.h"

#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "events/json/print.h"

Arena scratch;
static const char *folder;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int support_teardown(void **state)
{
    (void)state;
    int status = folder ? nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) : 0;
    folder = NULL;
    arena_free(&scratch);
    return status;
}

static Str keep(Buf *buf)
{
    Str kept = {arena_text(&scratch, buf_str(buf)), buf->len};
    buf_free(buf);
    return kept;
}

const char *json_of(const char *text)
{
    char *json = arena_text(&scratch, str_of(text));
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return json;
}

const char *schema_text(const char *fields)
{
    return json_of(arena_printf(
        &scratch,
        "{'type':'record','name':'AccountChangeEvent','namespace':'com.sforce.eventbus','fields':["
        "{'name':'ChangeEventHeader','type':{'type':'record','name':'ChangeEventHeader','fields':["
        "{'name':'entityName','type':'string'},{'name':'recordIds','type':{'type':'array','items':'string'}},"
        "{'name':'changeType','type':{'type':'enum','name':'ChangeType','namespace':'','symbols':['CREATE','UPDATE',"
        "'DELETE','UNDELETE','GAP_CREATE','GAP_UPDATE','GAP_DELETE','GAP_UNDELETE','GAP_OVERFLOW','SNAPSHOT']}},"
        "{'name':'changeOrigin','type':'string'},{'name':'transactionKey','type':'string'},"
        "{'name':'sequenceNumber','type':'int'},{'name':'commitTimestamp','type':'long'},"
        "{'name':'commitNumber','type':'long'},{'name':'commitUser','type':'string'},"
        "{'name':'nulledFields','type':{'type':'array','items':'string'}},"
        "{'name':'diffFields','type':{'type':'array','items':'string'}},"
        "{'name':'changedFields','type':{'type':'array','items':'string'}}]}},%s]}",
        fields));
}

AvroSchema *schema_with(const char *fields)
{
    Err err = {0};
    AvroSchema *schema = avro_schema_parse(str_of(schema_text(fields)), &err);
    check(err.message, schema != NULL);
    return schema;
}

void avro_add_long(Buf *out, int64_t number)
{
    uint64_t zigzag = (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);
    for (; zigzag > 0x7F; zigzag >>= 7)
        buf_add_char(out, (char)(zigzag | 0x80));
    buf_add_char(out, (char)zigzag);
}

static void add_string(Buf *out, Str text)
{
    avro_add_long(out, (int64_t)text.len);
    buf_add(out, text.data, text.len);
}

static void add_list(Buf *out, const char *items)
{
    Str rest = str_of(items);
    for (Str item; str_split(&rest, ',', &item);) {
        avro_add_long(out, 1);
        add_string(out, item);
    }
    avro_add_long(out, 0);
}

Str avro_payload(ChangeType type, const char *nulled, const char *diff, const char *changed, Str body)
{
    Buf out = {0};
    add_string(&out, str_of("Account"));
    add_list(&out, ID);
    avro_add_long(&out, type);
    add_string(&out, str_of(""));
    add_string(&out, str_of("k"));
    avro_add_long(&out, 3);
    avro_add_long(&out, 1700000000000);
    avro_add_long(&out, 1700000000123456789);
    add_string(&out, str_of("005000000000001"));
    add_list(&out, nulled);
    add_list(&out, diff);
    add_list(&out, changed);
    buf_add(&out, body.data, body.len);
    return keep(&out);
}

const char *fields_text(const Change *change, bool with_types)
{
    static const char *const before[] = {
        [RAW_NULL] = "null", [RAW_TEXT] = "<", [RAW_NUMBER] = "", [RAW_BOOL] = "", [RAW_DIFF] = "~<"};
    Buf out = {0};
    for (size_t i = 0; i < change->field_count; i++) {
        const ChangeField *field = &change->fields[i];
        buf_printf(&out, "%s%s", i > 0 ? " " : "", field->path);
        if (with_types && field->type != TYPE_UNKNOWN)
            buf_printf(&out, ":%s", type_name(field->type));
        buf_printf(&out, "=%s", before[field->value.kind]);
        buf_add(&out, field->value.text.data, field->value.text.len);
        if (strchr(before[field->value.kind], '<'))
            buf_add_char(&out, '>');
    }
    return keep(&out).data;
}

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

const char *header_text(const Change *change)
{
    Buf out = {0};
    buf_printf(&out, "%s %s %s", or_dash(change->object), change_type_name(change->type),
               change->whole_object ? "* " : "");
    for (size_t i = 0; i < change->id_count; i++)
        buf_printf(&out, "%s ", change->ids[i]);
    buf_printf(&out, "%s #%" PRId64 " %" PRId64 " %" PRId64 " %s%s", or_dash(change->transaction_key),
               change->sequence_number, change->commit_at, change->commit_number, or_dash(change->commit_user),
               change->ends_transaction ? " end" : "");
    return keep(&out).data;
}

void check_round_trip(const char *why, const Change *change)
{
    Buf line = {0};
    change_add_json(&line, change, "/data/ChangeEvents");
    Event event = {.encoding = EVENT_JSON, .payload = keep(&line)};
    Change back;
    Err err;
    if (!event_decode(&event, &scratch, &back, &err))
        fail_msg("%s: %s", why, err.message);
    check(why, !memchr(event.payload.data, '\n', event.payload.len));
    check_text(why, header_text(&back), header_text(change));
    check_text(why, fields_text(&back, true), fields_text(change, true));
    check_text(why, back.origin, change->origin);
    check_text(why, back.replay_id, change->replay_id);
    check_text(why, back.schema_id, change->schema_id);
    check(why, back.lists_empty_fields == change->lists_empty_fields);
}

const char *scratch_path(const char *name)
{
    if (!folder)
        folder = mkdtemp(arena_text(&scratch, str_of(P_tmpdir "/sfmirror-events-XXXXXX")));
    check("a temporary folder", folder != NULL);
    if (strchr(name, '/'))
        mkdir(arena_printf(&scratch, "%s/%.*s", folder, (int)strcspn(name, "/"), name), 0700);
    return arena_printf(&scratch, "%s/%s", folder, name);
}

const char *scratch_file(const char *name, Str contents)
{
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wb");
    check(path, file != NULL);
    check(path, fwrite(contents.data, 1, contents.len, file) == contents.len);
    check(path, fclose(file) == 0);
    return path;
}

Reading read_events(Str contents, const SchemaDir *schemas)
{
    Reading reading = {0};
    Buf steps = {0};
    Err err;
    FileEvent event;
    FileSource *source = file_source_open(scratch_file("events", contents), schemas, NULL, &err);
    check("the file opens", source != NULL);
    for (FileStep step = FILE_EVENT; step != FILE_FAILED;) {
        step = file_source_next(source, TIME_NEVER, &event, &err);
        if (step == FILE_END)
            break;
        check("the text is bounded", event.text.len <= EVENT_MAX_BYTES);
        buf_printf(&steps, "%s%s", steps.len > 0 ? " " : "", strrchr(event.place, ':') + 1);
        if (step == FILE_EVENT) {
            buf_printf(&steps, "{%s}", fields_text(&event.change, true));
            if (event.change.replay_id)
                buf_printf(&steps, "@%s", event.change.replay_id);
            continue;
        }
        buf_add_text(&steps, step == FILE_BAD_EVENT ? "!" : "!!");
        check("an error starts with its place",
              err.kind == ERR_INPUT && str_starts_with(str_of(err.message), event.place));
        if (!reading.first_error.kind)
            reading.first_error = err;
    }
    file_source_close(source);
    reading.steps = keep(&steps).data;
    return reading;
}
