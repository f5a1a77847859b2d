/* Avro payloads, under the schema in event.avsc and under none. */
#include "base/text/text.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static AvroSchema *schema;
    if (!schema) {
        Buf text = {0};
        Err err;
        require(text_read_file("tests/fuzz/event.avsc", EVENT_MAX_BYTES, ERR_INPUT, &text, &err));
        schema = avro_schema_parse(buf_str(&text), &err);
        require(schema != NULL);
        buf_free(&text);
    }
    try_avro(schema, (Str){(const char *)data, size});
    try_avro(NULL, (Str){(const char *)data, size});
    return 0;
}
