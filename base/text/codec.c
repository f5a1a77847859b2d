/* Hex, base64 and digests by OpenSSL, and percent-encoding. */
#include "base/text/codec.h"

#include <assert.h>
#include <limits.h>
#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/evp.h>

#include "base/text/ascii.h"

/* `out` needs room for a terminator too. */
static void write_hex(char *out, const void *bytes, size_t len)
{
    OPENSSL_buf2hexstr_ex(out, 2 * len + 1, NULL, bytes, len, '\0');
    for (size_t i = 0; i < 2 * len; i++)
        out[i] = ascii_lower(out[i]);
}

void hex_encode(Buf *out, Str bytes)
{
    write_hex(buf_reserve(out, 2 * bytes.len), bytes.data, bytes.len);
    out->len += 2 * bytes.len;
}

bool hex_decode(Buf *out, Str text)
{
    Buf digits = {0};
    buf_add(&digits, text.data, text.len);
    size_t count = 0;
    unsigned char *bytes = (unsigned char *)buf_reserve(out, text.len);
    ERR_set_mark(); /* an error left in OpenSSL's queue would be blamed on this thread's next TLS call */
    bool ok = OPENSSL_hexstr2buf_ex(bytes, text.len, &count, buf_text(&digits), '\0') && 2 * count == text.len;
    ERR_pop_to_mark();
    out->len += ok ? count : 0;
    buf_free(&digits);
    return ok;
}

void base64_encode(Buf *out, Str bytes)
{
    assert(bytes.len < INT_MAX / 2);
    unsigned char *text = (unsigned char *)buf_reserve(out, (bytes.len + 2) / 3 * 4);
    out->len += (size_t)EVP_EncodeBlock(text, (const unsigned char *)bytes.data, (int)bytes.len);
}

/* Replaces the two letters in which the alphabets differ, from `start` on. */
static void change_alphabet(Buf *text, size_t start, const char *from, const char *to)
{
    buf_text(text);
    for (char *at = strpbrk(text->data + start, from); at; at = strpbrk(at + 1, from))
        *at = to[*at == from[1]];
}

void base64url_encode(Buf *out, Str bytes)
{
    size_t start = out->len;
    base64_encode(out, bytes);
    out->len -= (3 - bytes.len % 3) % 3;
    change_alphabet(out, start, "+/", "-_");
}

bool base64_decode(Buf *out, Str text)
{
    assert(text.len < INT_MAX / 2);
    for (int padding = 0; padding < 2 && str_ends_with(text, "="); padding++)
        text.len--;
    Buf padded = {0};
    buf_add(&padded, text.data, text.len);
    change_alphabet(&padded, 0, "-_", "+/");
    /* OpenSSL would pass over white space at either end, and read a misplaced "=" as zero bits. */
    bool ok = text.len % 4 != 1 && strcspn(buf_text(&padded), "= \t\r\n") == text.len;
    buf_add(&padded, "===", (4 - text.len % 4) % 4);
    unsigned char *bytes = (unsigned char *)buf_reserve(out, padded.len);
    ok = ok && EVP_DecodeBlock(bytes, (const unsigned char *)padded.data, (int)padded.len) >= 0;
    out->len += ok ? text.len * 3 / 4 : 0;
    buf_free(&padded);
    return ok;
}

void percent_encode(Buf *out, Str text)
{
    for (size_t i = 0; i < text.len; i++) {
        char byte = text.data[i];
        if (ascii_is_alphanumeric(byte) || byte == '-' || byte == '.' || byte == '_' || byte == '~')
            buf_add_char(out, byte);
        else
            buf_printf(out, "%%%02X", (unsigned char)byte);
    }
}

void percent_decode(Buf *out, Str text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] == '%' && text.len - i > 2 && hex_decode(out, (Str){text.data + i + 1, 2}))
            i += 2;
        else
            buf_add_char(out, text.data[i]);
    }
}

/* The digests here only identify content, so they may come from outside a FIPS provider. */
static void digest(const char *algorithm, Str bytes, unsigned char *out)
{
    if (!EVP_Q_digest(NULL, algorithm, "-fips", bytes.data, bytes.len, out, NULL))
        out_of("memory, or of OpenSSL providers for a digest");
}

void sha256_hex(Str bytes, char out[SHA256_HEX_SIZE])
{
    unsigned char hash[SHA256_HEX_SIZE / 2];
    digest("SHA256", bytes, hash);
    write_hex(out, hash, sizeof hash);
}

void hmac_sha256_hex(Str key, Str bytes, char out[SHA256_HEX_SIZE])
{
    unsigned char hash[SHA256_HEX_SIZE / 2];
    if (!EVP_Q_mac(NULL, "HMAC", NULL, "SHA256", NULL, key.data, key.len, (const unsigned char *)bytes.data, bytes.len,
                   hash, sizeof hash, NULL))
        out_of("memory, or of OpenSSL providers for a keyed hash");
    write_hex(out, hash, sizeof hash);
}

void md5_digest(Str bytes, unsigned char out[MD5_SIZE])
{
    digest("MD5", bytes, out);
}
