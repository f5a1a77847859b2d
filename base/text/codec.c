/* Hex, base64, percent-encoding and digests. */
#include "base/text/codec.h"

#include <openssl/evp.h>

#include "base/text/ascii.h"

#define BASE64_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

static void write_hex(char *out, const unsigned char *bytes, size_t len)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < len; i++) {
        out[2 * i] = digits[bytes[i] >> 4];
        out[2 * i + 1] = digits[bytes[i] & 15];
    }
}

void hex_encode(Buf *out, Str bytes)
{
    write_hex(buf_reserve(out, 2 * bytes.len), (const unsigned char *)bytes.data, bytes.len);
    out->len += 2 * bytes.len;
}

/* The byte that two hex digits spell, or -1. */
static int hex_pair(const char *digits)
{
    int high = ascii_hex_value(digits[0]);
    int low = ascii_hex_value(digits[1]);
    return high < 0 || low < 0 ? -1 : high * 16 + low;
}

bool hex_decode(Buf *out, Str text)
{
    if (text.len % 2 != 0)
        return false;
    char *bytes = buf_reserve(out, text.len / 2);
    for (size_t i = 0; i < text.len; i += 2) {
        int byte = hex_pair(text.data + i);
        if (byte < 0)
            return false;
        bytes[i / 2] = (char)byte;
    }
    out->len += text.len / 2;
    return true;
}

static void add_sextets(Buf *out, Str bytes, const char *alphabet)
{
    unsigned bits = 0;
    unsigned bit_count = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        bits = bits << 8 | (unsigned char)bytes.data[i];
        for (bit_count += 8; bit_count >= 6; bit_count -= 6)
            buf_add_char(out, alphabet[bits >> (bit_count - 6) & 63]);
    }
    if (bit_count > 0)
        buf_add_char(out, alphabet[bits << (6 - bit_count) & 63]);
}

void base64_encode(Buf *out, Str bytes)
{
    add_sextets(out, bytes, BASE64_LETTERS "+/");
    buf_add(out, "==", (3 - bytes.len % 3) % 3);
}

void base64url_encode(Buf *out, Str bytes)
{
    add_sextets(out, bytes, BASE64_LETTERS "-_");
}

static int sextet_of(char letter)
{
    if (ascii_is_upper(letter))
        return letter - 'A';
    if (ascii_is_letter(letter))
        return letter - 'a' + 26;
    if (ascii_is_digit(letter))
        return letter - '0' + 52;
    if (letter == '+' || letter == '-')
        return 62;
    return letter == '/' || letter == '_' ? 63 : -1;
}

bool base64_decode(Buf *out, Str text)
{
    for (int padding = 0; padding < 2 && str_ends_with(text, "="); padding++)
        text.len--;
    if (text.len % 4 == 1)
        return false;
    char *bytes = buf_reserve(out, text.len);
    size_t count = 0;
    unsigned bits = 0;
    unsigned bit_count = 0;
    for (size_t i = 0; i < text.len; i++) {
        int sextet = sextet_of(text.data[i]);
        if (sextet < 0)
            return false;
        bits = bits << 6 | (unsigned)sextet;
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            bytes[count++] = (char)(bits >> bit_count);
        }
    }
    out->len += count;
    return true;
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
        int byte = text.data[i] == '%' && text.len - i > 2 ? hex_pair(text.data + i + 1) : -1;
        if (byte < 0) {
            buf_add_char(out, text.data[i]);
        } else {
            buf_add_char(out, (char)byte);
            i += 2;
        }
    }
}

/* The digests here only identify content, so they may come from outside a FIPS provider. */
static void digest(const char *algorithm, Str bytes, unsigned char *out)
{
    if (!EVP_Q_digest(NULL, algorithm, "-fips", bytes.data, bytes.len, out, NULL))
        out_of("OpenSSL providers for a digest");
}

void sha256_hex(Str bytes, char out[SHA256_HEX_SIZE])
{
    unsigned char hash[SHA256_HEX_SIZE / 2];
    digest("SHA256", bytes, hash);
    write_hex(out, hash, sizeof hash);
    out[SHA256_HEX_SIZE - 1] = '\0';
}

void md5_digest(Str bytes, unsigned char out[MD5_SIZE])
{
    digest("MD5", bytes, out);
}
