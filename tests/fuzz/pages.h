/* For the targets that turn a reply into pages: the same bytes give the same rows, however they are cut into chunks. */
#pragma once

#include "salesforce/read/pager.h"
#include "tests/fuzz/fuzz.h"

static const ReadField FIELDS[] = {{"Id", TYPE_ID}, {"Name", TYPE_TEXT}, {"Size", TYPE_NUMBER}, {"At", TYPE_DATETIME}};
static const ReadSpec SPEC = {.object = "Account", .fields = FIELDS, .field_count = COUNT_OF(FIELDS)};

/* Feeds the whole input in chunks of `step` bytes. False if it was refused. */
typedef bool (*Parse)(Pager *pager, Str input, size_t step);

static inline bool transcribe_page(void *transcript, ReadPage *page)
{
    for (size_t i = 0; i < page->row_count * COUNT_OF(FIELDS); i++) {
        Value value = page->values[i];

        require(i % COUNT_OF(FIELDS) != 0 || (value.kind == VALUE_SET && value.len == ID_LENGTH));
        buf_printf(transcript, "%d:", (int)value.kind);
        if (value.kind == VALUE_SET)
            buf_add(transcript, value.data, value.len);
    }
    read_page_free(page);
    return true;
}

static inline bool transcribe(Parse parse, Str input, size_t step, Buf *transcript)
{
    Pager pager = pager_new(&SPEC, transcribe_page, transcript);
    Err err;
    bool ok = parse(&pager, input, step) && pager_flush(&pager, NULL, &err);
    pager_free(&pager);
    return ok;
}

static inline Str chunk_at(Str input, size_t at, size_t step)
{
    return (Str){input.data + at, input.len - at < step ? input.len - at : step};
}

static inline void require_same_in_chunks(Parse parse, Str input)
{
    Buf whole = {0}, chunked = {0};
    bool is_taken = transcribe(parse, input, input.len, &whole);
    require(transcribe(parse, input, input.len % 7 + 1, &chunked) == is_taken);
    require(!is_taken || str_equal(buf_str(&whole), buf_str(&chunked)));
    buf_free(&whole);
    buf_free(&chunked);
}
