/* Reads records by id. Retrieval takes many ids and fields but shows no deleted or archived record, so whatever it
 * leaves out is asked of queryAll. Fields that are too many for one call come a group at a time, and are joined here.
 */
#include "salesforce/read/by_ids.h"

#include <assert.h>

#include "base/text/codec.h"
#include "salesforce/read/clauses.h"
#include "salesforce/record_stream.h"
#include "salesforce/rest.h"
#include "salesforce/rest_query.h"
#include "salesforce/soql.h"
#include "schema/name.h"

enum {
    ID_KEY_LENGTH = 15,
    CELLS_PER_RETRIEVAL = 400000,
    MOST_BYTES_TO_JOIN = 16 * 1024 * 1024,
    ENCODED_ID_BYTES = 27, /* with its quotes and comma */
    ENCODED_COMMA_BYTES = 3,
    FEWEST_IDS_PER_QUERY = 100,
    FEWEST_IDS_UNDER_A_CONDITION = 240,
    PATH_BYTES_FOR_LISTS = SOQL_MAX_PATH_BYTES - API_NAME_MAX - 100,
    PATH_BYTES_FOR_FIELDS = PATH_BYTES_FOR_LISTS - FEWEST_IDS_PER_QUERY * ENCODED_ID_BYTES,
};

typedef struct {
    char id[ID_SIZE];
    bool found;
    size_t fields_seen; /* by the calls so far */
    Raw *cells;
} Wanted;

/* For the records that wait for their other fields. */
typedef enum {
    ROOM_UNLIMITED, /* one record is asked for, so fewer cannot be */
    ROOM_LIMITED,   /* to MOST_BYTES_TO_JOIN */
    ROOM_OUTGROWN,
} JoinRoom;

typedef struct {
    Reader *reader;
    const char *condition; /* may be NULL */
    Map by_id;
    ReadCall call;       /* CALL_RETRIEVAL or CALL_ID_QUERY */
    RestFailure failure; /* of the latest call */
    JoinRoom room;
    size_t first, end; /* the fields, besides Id, that the current request asks for */
    Arena parts;       /* of records that are not whole yet */
} Fetch;

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool fail_changed(Err *err)
{
    return org_fail(err, ORG_PASSING, "a record came or went between the queries for its fields");
}

static bool join(Fetch *fetch, Wanted *wanted, const Json *record, Err *err)
{
    Pager *pager = &fetch->reader->pager;
    size_t field_count = pager->spec->field_count;
    if (fetch->room != ROOM_UNLIMITED && fetch->parts.used > MOST_BYTES_TO_JOIN) {
        fetch->room = ROOM_OUTGROWN;
        return org_fail(err, ORG_PASSING, "the records are too large to join so many at once");
    }
    /* A record that missed an earlier group stays unfound. After retrieval, queryAll is asked for it afresh. */
    if (fetch->first == 1)
        wanted->cells = arena_calloc(&fetch->parts, field_count, sizeof *wanted->cells);
    else if (wanted->fields_seen != fetch->first)
        return fetch->call == CALL_RETRIEVAL || fail_changed(err);
    wanted->fields_seen = fetch->end;
    if (!pager_collect(pager, record, fetch->first, fetch->end, wanted->cells, &fetch->parts, err))
        return false;
    wanted->found = fetch->end == field_count && pager_add_cells(pager, wanted->cells, err);
    return wanted->found || fetch->end < field_count;
}

static bool on_record(void *context, const Json *record, Err *err)
{
    Fetch *fetch = context;
    Pager *pager = &fetch->reader->pager;
    size_t field_count = pager->spec->field_count;
    if (json_is_null(record)) /* retrieval's way to say that it does not show this id */
        return true;
    Str id = str_of(json_text(json_get(record, "Id")));
    Wanted *wanted = map_get(&fetch->by_id, (Str){id.data, smaller(id.len, ID_KEY_LENGTH)});
    if (!wanted)
        return org_fail(err, ORG_PASSING, "Salesforce sent a record that was not asked for");
    if (wanted->found)
        return true;
    if (fetch->first == 1 && fetch->end == field_count) {
        wanted->found = pager_add_record(pager, record, err);
        return wanted->found;
    }
    return join(fetch, wanted, record, err);
}

static void add_retrieval_body(Buf *body, const Fetch *fetch, Wanted *const *wanted, size_t count)
{
    buf_add_text(body, "{\"ids\":[");
    for (size_t i = 0; i < count; i++)
        buf_printf(body, "%s\"%s\"", i ? "," : "", wanted[i]->id);
    buf_add_text(body, "],\"fields\":[\"Id\"");
    for (size_t i = fetch->first; i < fetch->end; i++)
        buf_printf(body, ",\"%s\"", fetch->reader->spec->fields[i].name);
    buf_add_text(body, "]}");
}

static bool retrieve_group(Fetch *fetch, Wanted *const *wanted, size_t count, Err *err)
{
    Reader *reader = fetch->reader;
    if (!reader_may_call(reader, err))
        return false;
    Buf path = {0}, body = {0};
    buf_printf(&path, "composite/sobjects/%s", reader->spec->object);
    add_retrieval_body(&body, fetch, wanted, count);

    RecordStream records = {.handler = on_record, .context = fetch};
    RestCall call = {
        .path = buf_text(&path), .body = buf_text(&body), .sink = record_stream_feed, .sink_context = &records};
    Json *rest =
        rest_send(reader->client, &call, NULL, &fetch->failure, err) ? record_stream_finish(&records, err) : NULL;
    bool ok = rest != NULL;
    json_free(rest);
    record_stream_free(&records);
    buf_free(&path);
    buf_free(&body);
    return ok;
}

static bool query_group(Fetch *fetch, Wanted *const *wanted, size_t count, Err *err)
{
    Buf soql = {0};
    soql_add_select(&soql, fetch->reader->spec, fetch->first, fetch->end);
    buf_add_text(&soql, " WHERE");
    if (fetch->condition)
        buf_printf(&soql, " (%s) AND", fetch->condition);
    for (size_t i = 0; i < count; i++)
        buf_printf(&soql, "%s'%s'", i ? "," : " Id IN (", wanted[i]->id);
    buf_add_char(&soql, ')');

    RestQuery query = query_start(QUERY_ALL, buf_text(&soql), on_record, fetch);
    bool ok = true;
    while (ok && query.stage != QUERY_FINISHED)
        ok = reader_may_call(fetch->reader, err) && query_next(fetch->reader->client, &query, err);
    fetch->failure = query.failure;
    query_free(&query);
    buf_free(&soql);
    return ok;
}

/* Where the group of fields that starts at `first` ends in a query, and how much of its URL it takes. */
static size_t end_in_url(const Reader *reader, size_t first, size_t *bytes)
{
    size_t end = first, group_end = reader_group_end(reader, first);
    for (*bytes = 0; end < group_end; end++) {
        size_t length = strlen(reader->spec->fields[end].name) + ENCODED_COMMA_BYTES;
        if (*bytes + length > PATH_BYTES_FOR_FIELDS)
            break;
        *bytes += length;
    }
    return end;
}

/* At least one, since a long condition beside many fields is for the org to refuse. */
static size_t ids_in_url(size_t field_bytes, const char *condition)
{
    Buf encoded = {0};
    percent_encode(&encoded, str_of(condition));
    size_t taken = field_bytes + encoded.len;
    buf_free(&encoded);
    return taken + ENCODED_ID_BYTES < PATH_BYTES_FOR_LISTS ? (PATH_BYTES_FOR_LISTS - taken) / ENCODED_ID_BYTES : 1;
}

bool read_by_ids_suits_condition(const Reader *reader, const char *condition)
{
    size_t bytes = 0;
    return end_in_url(reader, 1, &bytes) == reader->spec->field_count &&
           (bytes == 0 || ids_in_url(bytes, condition) >= FEWEST_IDS_UNDER_A_CONDITION);
}

static size_t ids_per_call(const Fetch *fetch)
{
    const Reader *reader = fetch->reader;
    size_t field_count = reader->spec->field_count, widest = 0;
    if (fetch->call == CALL_RETRIEVAL)
        return batch_size(&reader->memory->ids, smaller(READ_MAX_IDS, CELLS_PER_RETRIEVAL / field_count + 1));
    /* Every group is asked for the same ids, so the widest decides how many fit in a URL. */
    for (size_t first = 1, bytes = 0; first < field_count;) {
        first = end_in_url(reader, first, &bytes);
        widest = bytes > widest ? bytes : widest;
    }
    return batch_size(&reader->memory->ids, ids_in_url(widest, fetch->condition));
}

static bool any_is_partial(Wanted *const *wanted, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (wanted[i]->fields_seen > 0 && !wanted[i]->found)
            return true;
    }
    return false;
}

static bool fetch_groups(Fetch *fetch, Wanted *const *wanted, size_t count, Err *err)
{
    bool is_query = fetch->call == CALL_ID_QUERY;
    arena_reset(&fetch->parts);
    for (size_t i = 0; i < count; i++)
        wanted[i]->fields_seen = 0;
    fetch->room = count > 1 ? ROOM_LIMITED : ROOM_UNLIMITED;
    fetch->failure = (RestFailure){0};
    fetch->end = 1;
    do {
        size_t bytes;
        fetch->first = fetch->end;
        fetch->end =
            is_query ? end_in_url(fetch->reader, fetch->first, &bytes) : reader_group_end(fetch->reader, fetch->first);
        if (!(is_query ? query_group(fetch, wanted, count, err) : retrieve_group(fetch, wanted, count, err)))
            return false;
        if (!any_is_partial(wanted, count))
            return true;
    } while (fetch->end < fetch->reader->spec->field_count);
    /* What retrieval leaves unfinished is asked of queryAll, but what that leaves out would count as denied. */
    return !is_query || fail_changed(err);
}

static bool names_bad_id(const RestFailure *failure, const Err *err)
{
    return strcmp(failure->code, "MALFORMED_ID") == 0 || (strcmp(failure->code, "INVALID_QUERY_FILTER_OPERATOR") == 0 &&
                                                          strcasestr(err->message, "invalid ID field"));
}

/* A bad id in the condition spoils every query, and must not pass for a denial of each record. */
static bool is_at_fault(const Fetch *fetch, const Wanted *wanted, const Err *err)
{
    const char *named = strcasestr(err->message, "invalid ID field");
    return !fetch->condition || (named && strstr(named, wanted->id));
}

/* One id that cannot be of this object spoils a whole query, so halving finds it. The org has then denied that id. */
static bool fetch_batch(Fetch *fetch, Wanted *const *wanted, size_t count, Err *err)
{
    assert(count > 0);
    if (fetch_groups(fetch, wanted, count, err))
        return true;
    size_t half = count / 2;
    return fetch->call == CALL_ID_QUERY && names_bad_id(&fetch->failure, err) &&
           (count == 1 ? is_at_fault(fetch, wanted[0], err)
                       : fetch_batch(fetch, wanted, half, err) && fetch_batch(fetch, wanted + half, count - half, err));
}

/* After a call for so many ids has failed. False if the ladder has no step left. */
static bool step_down(Fetch *fetch, size_t count, Err *err)
{
    Reader *reader = fetch->reader;
    LadderStep step =
        fetch->room == ROOM_OUTGROWN ? LADDER_FEWER_IDS : reader_step(reader, fetch->call, &fetch->failure, err);
    if (step == LADDER_FEWER_FIELDS)
        return reader_split_group(reader, fetch->first, fetch->end, err);
    if (step == LADDER_FEWER_IDS && count > 1) {
        batch_size_halve(&reader->memory->ids, count);
        return true;
    }
    if (fetch->call != CALL_RETRIEVAL || (step != LADDER_ID_QUERY && step != LADDER_FEWER_IDS))
        return false;
    reader->retrieve_refused = true;
    /* A refusal is quick to get again, but silence is not. */
    if (fetch->failure.timed_out)
        reader->memory->retrieval_closed_until = clock_monotonic() + MINUTES(10);
    return true;
}

static bool fetch_by(Fetch *fetch, ReadCall call, Wanted *const *wanted, size_t count, Err *err)
{
    assert(call == CALL_RETRIEVAL || call == CALL_ID_QUERY);
    Reader *reader = fetch->reader;
    fetch->call = call;
    for (size_t at = 0; at < count && !(call == CALL_RETRIEVAL && reader->retrieve_refused);) {
        size_t batch = smaller(ids_per_call(fetch), count - at);
        if (fetch_batch(fetch, wanted + at, batch, err)) {
            reader_call_worked(reader, call);
            batch_size_worked(&reader->memory->ids, READ_MAX_IDS);
            at += batch;
        } else if (!step_down(fetch, batch, err) || client_time_left(reader->client) <= 0) {
            return false;
        }
    }
    return true;
}

static bool fetch_all(Fetch *fetch, Wanted **wanted, size_t count, Err *err)
{
    /* Retrieval takes no condition. */
    if (!fetch->condition && !fetch_by(fetch, CALL_RETRIEVAL, wanted, count, err))
        return false;
    size_t missing = 0;
    for (size_t i = 0; i < count; i++) {
        if (!wanted[i]->found)
            wanted[missing++] = wanted[i];
    }
    return fetch_by(fetch, CALL_ID_QUERY, wanted, missing, err);
}

bool read_by_ids(Reader *reader, StrList ids, const char *condition, Err *err)
{
    Fetch fetch = {.reader = reader, .condition = condition};
    reader->retrieve_refused |= clock_monotonic() < reader->memory->retrieval_closed_until;
    Arena arena = {0};
    Wanted **wanted = arena_calloc(&arena, ids.count, sizeof(Wanted *));
    size_t count = 0;
    for (size_t i = 0; i < ids.count; i++) {
        Wanted *one = arena_calloc(&arena, 1, sizeof *one);
        Str key = {one->id, ID_KEY_LENGTH};
        /* What is no id names no record, and must stay out of SOQL. */
        if (id_normalize(str_of(ids.items[i]), one->id) && !map_get(&fetch.by_id, key)) {
            map_put(&fetch.by_id, key, one);
            wanted[count++] = one;
        }
    }
    bool ok = fetch_all(&fetch, wanted, count, err);
    map_free(&fetch.by_id);
    arena_free(&fetch.parts);
    arena_free(&arena);
    return ok;
}
