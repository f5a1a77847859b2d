/* A REST reply with records. */
#include "salesforce/record_stream.h"
#include "tests/fuzz/pages.h"

static bool take_record(void *pager, const Json *record, Err *err)
{
    return pager_add_record(pager, record, err);
}

static bool parse(Pager *pager, Str input, size_t step)
{
    RecordStream stream = {.handler = take_record, .context = pager};
    Err err;
    bool ok = true;
    for (size_t at = 0; ok && at < input.len; at += step)
        ok = record_stream_feed(&stream, chunk_at(input, at, step), &err);

    Json *envelope = ok ? record_stream_finish(&stream, &err) : NULL;
    ok = envelope != NULL;
    json_free(envelope);
    record_stream_free(&stream);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    require_same_in_chunks(parse, (Str){(const char *)data, size});
    return 0;
}
