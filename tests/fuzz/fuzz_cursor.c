/* A read's stored cursor: whatever is made of it can be stored again, and means the same. Each # in the input stands
 * for the read's digest, which no fuzzer would guess. */
#include "salesforce/read/cursor.h"
#include "tests/fuzz/fuzz.h"

static const ReadField FIELDS[] = {{"Id", TYPE_ID}};
static const ReadSpec SPEC = {.object = "Account", .fields = FIELDS, .field_count = 1, .stamp_field = "SystemModstamp"};

static Str digest(Arena *arena)
{
    Str words = str_of(read_cursor_format(&(ReadCursor){.kind = CURSOR_REST, .path = "/"}, &SPEC, arena)), word;
    require(str_split(&words, ' ', &word) && str_split(&words, ' ', &word));
    return word;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Buf text = {0};
    Str known = digest(&arena);
    for (size_t i = 0; i < size; i++)
        buf_add(&text, data[i] == '#' ? known.data : (const char *)data + i, data[i] == '#' ? known.len : 1);

    ReadCursor cursor = read_cursor_parse(buf_text(&text), &SPEC, &arena);
    ReadCursor again = read_cursor_parse(read_cursor_format(&cursor, &SPEC, &arena), &SPEC, &arena);
    require(again.kind == cursor.kind && again.rows == cursor.rows && again.range.axis == cursor.range.axis);
    require(text_equal(again.path, cursor.path) && text_equal(again.locator, cursor.locator));
    require(!cursor.path || str_starts_with(str_of(cursor.path), "/services/"));
    buf_free(&text);
    arena_free(&arena);
    return 0;
}
