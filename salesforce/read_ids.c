/* Reads records by id. Retrieval takes any number of fields but shows no deleted or archived record, so whatever it
 * leaves out is asked of queryAll: a few ids at a time, and for a wide object a part of the fields at a time. */
#include "salesforce/query.h"
#include "salesforce/reader.h"
#include "salesforce/soql.h"
#include "schema/name.h"

enum {
    ID_KEY_LENGTH = 15,
    CELLS_PER_RETRIEVAL = 400000,
    ENCODED_ID_BYTES = 27, /* with its quotes and comma */
    ENCODED_COMMA_BYTES = 3,
    FEWEST_IDS_PER_QUERY = 100,
    PATH_BYTES_FOR_LISTS = SOQL_MAX_PATH_BYTES - API_NAME_MAX - 100,
    PATH_BYTES_FOR_FIELDS = PATH_BYTES_FOR_LISTS - FEWEST_IDS_PER_QUERY * ENCODED_ID_BYTES,
};

typedef struct {
    char id[ID_SIZE];
    bool found;
    size_t fields_seen; /* by the queries so far */
    Raw *cells;
} Wanted;

typedef struct {
    Reader *reader;
    Map by_id;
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

static bool on_record(void *context, const Json *record, Err *err)
{
    Fetch *fetch = context;
    Pager *pager = &fetch->reader->pager;
    size_t field_count = pager->spec->field_count;
    if (json_is_null(record))
        return true;
    Str id = str_of(json_text(json_get(record, "Id")));
    Wanted *wanted = map_get(&fetch->by_id, (Str){id.data, smaller(id.len, ID_KEY_LENGTH)});
    if (!wanted)
        return org_fail(err, ORG_PASSING, "Salesforce sent a record that was not asked for");
    if (wanted->found)
        return true;
    if (fetch->first == 1 && fetch->end == field_count) {
        wanted->found = true;
        return pager_add_record(pager, record, err);
    }

    if (fetch->first == 1)
        wanted->cells = arena_calloc(&fetch->parts, field_count, sizeof *wanted->cells);
    else if (wanted->fields_seen != fetch->first)
        return fail_changed(err);
    wanted->fields_seen = fetch->end;
    wanted->found = fetch->end == field_count;
    return pager_collect(pager, record, fetch->first, fetch->end, wanted->cells, &fetch->parts, err) &&
           (!wanted->found || pager_add_cells(pager, wanted->cells, err));
}

static void add_retrieval_body(Buf *body, const ReadSpec *spec, Wanted *const *wanted, size_t count)
{
    buf_add_text(body, "{\"ids\":[");
    for (size_t i = 0; i < count; i++)
        buf_printf(body, "%s\"%s\"", i ? "," : "", wanted[i]->id);
    buf_add_text(body, "],\"fields\":[");
    for (size_t i = 0; i < spec->field_count; i++)
        buf_printf(body, "%s\"%s\"", i ? "," : "", spec->fields[i].name);
    buf_add_text(body, "]}");
}

static bool retrieve(Fetch *fetch, Wanted *const *wanted, size_t count, Err *err)
{
    Reader *reader = fetch->reader;
    if (!reader_may_call(reader, err))
        return false;
    Buf path = {0}, body = {0};
    buf_printf(&path, "composite/sobjects/%s", reader->spec->object);
    add_retrieval_body(&body, reader->spec, wanted, count);
    fetch->first = 1;
    fetch->end = reader->spec->field_count;

    RecordStream records = {.handler = on_record, .context = fetch};
    RestCall call = {
        .path = buf_text(&path), .body = buf_text(&body), .sink = record_stream_feed, .sink_context = &records};
    RestFailure failure;
    Json *rest = rest_send(reader->client, &call, NULL, &failure, err) ? record_stream_finish(&records, err) : NULL;
    reader->retrieve_refused = !rest && rest_was_refused(&failure, err) && err->fault != ORG_BAD_FIELD;
    bool ok = rest || reader->retrieve_refused;
    json_free(rest);
    record_stream_free(&records);
    buf_free(&path);
    buf_free(&body);
    return ok;
}

/* Where the part of the fields that starts at `first` ends, and how much of a URL it takes. */
static size_t end_of_part(const ReadSpec *spec, size_t first, size_t *bytes)
{
    size_t end = first;
    for (*bytes = 0; end < spec->field_count; end++) {
        size_t length = strlen(spec->fields[end].name) + ENCODED_COMMA_BYTES;
        if (*bytes + length > PATH_BYTES_FOR_FIELDS)
            break;
        *bytes += length;
    }
    return end;
}

static size_t ids_per_query(const ReadSpec *spec)
{
    size_t bytes;
    bool is_one_part = end_of_part(spec, 1, &bytes) == spec->field_count;
    return is_one_part ? (PATH_BYTES_FOR_LISTS - bytes) / ENCODED_ID_BYTES : FEWEST_IDS_PER_QUERY;
}

static bool query_part(Fetch *fetch, Wanted *const *wanted, size_t count, RestFailure *failure, Err *err)
{
    Buf soql = {0};
    soql_add_select(&soql, fetch->reader->spec, fetch->first, fetch->end);
    for (size_t i = 0; i < count; i++)
        buf_printf(&soql, "%s'%s'", i ? "," : " WHERE Id IN (", wanted[i]->id);
    buf_add_char(&soql, ')');

    Query query = query_start(QUERY_ALL, buf_text(&soql), on_record, fetch);
    bool ok = true;
    while (ok && !query.done)
        ok = reader_may_call(fetch->reader, err) && query_next(fetch->reader->client, &query, err);
    *failure = query.failure;
    query_free(&query);
    buf_free(&soql);
    return ok;
}

static bool any_is_partial(Wanted *const *wanted, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (wanted[i]->fields_seen > 0 && !wanted[i]->found)
            return true;
    }
    return false;
}

static bool query_parts(Fetch *fetch, Wanted *const *wanted, size_t count, RestFailure *failure, Err *err)
{
    const ReadSpec *spec = fetch->reader->spec;
    arena_reset(&fetch->parts);
    fetch->end = 1;
    do {
        size_t bytes;
        fetch->first = fetch->end;
        fetch->end = end_of_part(spec, fetch->first, &bytes);
        if (!query_part(fetch, wanted, count, failure, err))
            return false;
        if (!any_is_partial(wanted, count))
            return true;
    } while (fetch->end < spec->field_count);
    return fail_changed(err);
}

/* One id that cannot be of this object spoils a whole query, so halving finds it. The org has then denied that id. */
static bool query_ids(Fetch *fetch, Wanted *const *wanted, size_t count, Err *err)
{
    RestFailure failure;
    if (query_parts(fetch, wanted, count, &failure, err))
        return true;
    bool names_bad_id =
        strcmp(failure.code, "MALFORMED_ID") == 0 ||
        (strcmp(failure.code, "INVALID_QUERY_FILTER_OPERATOR") == 0 && strcasestr(err->message, "invalid ID field"));
    size_t half = count / 2;
    return names_bad_id &&
           (count == 1 || (query_ids(fetch, wanted, half, err) && query_ids(fetch, wanted + half, count - half, err)));
}

static bool fetch_all(Fetch *fetch, Wanted **wanted, size_t count, Err *err)
{
    const ReadSpec *spec = fetch->reader->spec;
    size_t step = smaller(READ_MAX_IDS, CELLS_PER_RETRIEVAL / spec->field_count + 1);
    for (size_t at = 0; at < count && !fetch->reader->retrieve_refused; at += step) {
        if (!retrieve(fetch, wanted + at, smaller(step, count - at), err))
            return false;
    }

    size_t missing = 0;
    for (size_t i = 0; i < count; i++) {
        if (!wanted[i]->found)
            wanted[missing++] = wanted[i];
    }
    step = ids_per_query(spec);
    for (size_t at = 0; at < missing; at += step) {
        if (!query_ids(fetch, wanted + at, smaller(step, missing - at), err))
            return false;
    }
    return true;
}

bool read_by_ids(Reader *reader, StrList ids, Err *err)
{
    Fetch fetch = {.reader = reader};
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
