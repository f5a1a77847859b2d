/* An Avro schema and, after a NUL, a payload to decode with it. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str input = {(const char *)data, size};
    Err err;
    AvroSchema *schema = avro_schema_parse(take_first_part(&input), &err);
    if (schema)
        try_avro(schema, input);
    avro_schema_free(schema);
    return 0;
}
