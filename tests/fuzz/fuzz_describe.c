/* A describe: each field that is taken has an API name, and a type that a column can have. */
#include "schema/describe.h"
#include "schema/name.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Err err;
    Json *json = json_parse((Str){(const char *)data, size}, NULL, &err);
    Describe *describe = json ? describe_parse(json, &err) : NULL;
    json_free(json);
    for (size_t i = 0; describe && i < describe->field_count; i++)
        require(name_is_api_name(str_of(describe->fields[i].name)) && describe->fields[i].type != TYPE_UNKNOWN);
    describe_free(describe);
    return 0;
}
