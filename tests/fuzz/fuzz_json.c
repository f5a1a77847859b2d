/* The validating JSON pass: what it accepts prints as JSON that it accepts, and that the scanner agrees on. */
#include "base/json/scan.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Err err;
    size_t fault = 0;
    Json *json = json_parse((Str){(const char *)data, size}, &fault, &err);
    require(fault <= size);
    if (!json)
        return 0;
    Buf printed = {0};
    json_add_value(&printed, json);
    buf_add_char(&printed, ' ');
    Json *again = json_parse(buf_str(&printed), NULL, &err);
    JsonScan scan = {0};
    require(again && json_scan(&scan, buf_str(&printed)) == JSON_SCAN_DONE && scan.length == printed.len - 1);
    json_free(again);
    json_free(json);
    buf_free(&printed);
    return 0;
}
