/* The XML of an S3 listing: each element lies inside the reply, after the one before it. */
#include "lake/store/s3_xml.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str rest = {(const char *)data, size};
    Arena arena = {0};
    const char *passed = rest.data;
    for (Str entry; xml_next(&rest, "Contents", &entry); passed = rest.data) {
        require(entry.data > passed && entry.data + entry.len < rest.data);
        require(rest.data + rest.len == (const char *)data + size);
        require(str_of(xml_text(entry, "Key", &arena)).len <= entry.len);
    }
    arena_free(&arena);
    return 0;
}
