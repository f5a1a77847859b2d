/* Hex, base 64 and percent signs: decoding undoes encoding, and a decoder that refuses appends nothing. */
#include "base/text/codec.h"
#include "tests/fuzz/fuzz.h"

static bool percent_decode_all(Buf *out, Str text)
{
    percent_decode(out, text);
    return true;
}

static void try_codec(void (*encode)(Buf *, Str), bool (*decode)(Buf *, Str), Str input)
{
    Buf encoded = {0}, decoded = {0};
    require(decode(&decoded, input) ? decoded.len <= input.len : decoded.len == 0);
    decoded.len = 0;
    encode(&encoded, input);
    require(decode(&decoded, buf_str(&encoded)) && str_equal(buf_str(&decoded), input));
    buf_free(&encoded);
    buf_free(&decoded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str input = {(const char *)data, size};
    try_codec(hex_encode, hex_decode, input);
    try_codec(base64_encode, base64_decode, input);
    try_codec(base64url_encode, base64_decode, input);
    try_codec(percent_encode, percent_decode_all, input);
    return 0;
}
