/* The formats that `apply` knows and refuses. */
#include "events/recorded/refusal.h"

#define USE_TAIL "`sfmirror tail` records events in a form that `apply` reads"

enum { TELLING_BYTES = 400 };

const Refusal refusal_no_header = {
    "this is not a change event: it has no ChangeEventHeader, in any known envelope",
    "a platform event, a PushTopic event and a query result have none; if a forwarder took it out, as Camel's Kafka "
    "source does, have it keep the raw payload. " USE_TAIL};
const Refusal refusal_not_bytes = {"the Avro payload is neither base64 nor a list of bytes",
                                   "print Pub/Sub responses with protobuf's JSON printer"};
const Refusal refusal_inner_text = {
    "the envelope holds text that is neither valid JSON nor base64 of it, so there is no ChangeEventHeader to read",
    "have the forwarder write the whole event as JSON. " USE_TAIL};
const Refusal refusal_not_json = {"this is not JSON", "give one JSON value for each event. " USE_TAIL};
const Refusal refusal_too_deep = {"envelopes are nested beyond the limit of 16 levels", "record the events unwrapped"};
const Refusal refusal_too_many = {"one envelope passes the limit of 100000 events", "write one event on each line"};

static const Refusal java_map = {"this looks like a Java map ({a=b}), as in a Mule log, which is not JSON",
                                 "log the payload as JSON: in Mule, write(payload, 'application/json')"};
static const Refusal protobuf_text = {
    "this looks like protobuf text format, not JSON",
    "print responses as protobuf JSON (JsonFormat.printer() in Java, MessageToJson in Python), and pass --schemas"};
static const Refusal printed_object = {"this looks like a printed Python or JavaScript object, not JSON",
                                       "print events with json.dumps or JSON.stringify"};
static const Refusal gzip = {"this looks like a gzip file", "unpack it: zcat FILE | sfmirror apply -"};
static const Refusal avro_file = {"this looks like an Avro container file",
                                  "turn it into JSON first, as with `avro-tools tojson`"};

static const struct {
    const char *start;    /* how the text starts */
    const char *contains; /* and what else is near its start */
    const Refusal *refusal;
} signs[] = {
    {"\x1f\x8b", "", &gzip},
    {"Obj\x01", "", &avro_file},
    {"events {", "", &protobuf_text},
    {"event {", "", &protobuf_text},
    {"events:", "event:", &protobuf_text},
    {"latest_replay_id:", "", &protobuf_text},
    {"rpc_id:", "", &protobuf_text},
    {"pending_num_requested:", "", &protobuf_text},
    {"{'", "", &printed_object},
    {"{", " ChangeEventHeader: {", &printed_object},
    {"", "ChangeEventHeader={", &java_map},
    {"", "payload={", &java_map},
    {"", "data={", &java_map},
};

bool text_starts_like_json(Str text)
{
    text = str_trim(text);
    return text.len > 0 && (text.data[0] == '{' || text.data[0] == '[');
}

const Refusal *refusal_for_text(Str text)
{
    size_t length = text.len < TELLING_BYTES ? text.len : TELLING_BYTES;
    for (size_t i = 0; i < COUNT_OF(signs) && length > 0; i++) {
        if (str_starts_with(text, signs[i].start) &&
            memmem(text.data, length, signs[i].contains, strlen(signs[i].contains)))
            return signs[i].refusal;
    }
    return NULL;
}

bool refusal_explain(const Refusal *refusal, Err *err)
{
    err_record(err, ERR_INPUT, 0, "%s", refusal->message);
    return err_hint(err, "%s", refusal->hint);
}
