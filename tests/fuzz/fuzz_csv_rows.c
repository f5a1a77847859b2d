/* A page of a Bulk job's CSV. */
#include "salesforce/read/bulk/csv_rows.h"
#include "tests/fuzz/pages.h"

static bool parse(Pager *pager, Str input, size_t step)
{
    CsvRows *rows = csv_rows_new(pager);
    int64_t count = 0;
    Err err;
    bool ok = true;
    for (size_t at = 0; ok && at < input.len; at += step)
        ok = csv_rows_feed(rows, chunk_at(input, at, step), &err);
    ok = ok && csv_rows_finish(rows, &count, &err);
    csv_rows_free(rows);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    require_same_in_chunks(parse, (Str){(const char *)data, size});
    return 0;
}
