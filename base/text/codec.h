/* Bytes as text, and digests. Each function appends to `out`; a decoder that refuses its text appends nothing. */
#pragma once

#include "base/buf.h"

void hex_encode(Buf *out, Str bytes); /* lower case */
bool hex_decode(Buf *out, Str text);

void base64_encode(Buf *out, Str bytes);
void base64url_encode(Buf *out, Str bytes); /* without padding */

/* Either alphabet, with or without padding. */
bool base64_decode(Buf *out, Str text);

/* Percent-encodes all but the unreserved characters. */
void percent_encode(Buf *out, Str text);
void percent_decode(Buf *out, Str text);

enum { SHA256_HEX_SIZE = 65, MD5_SIZE = 16 };
void sha256_hex(Str bytes, char out[SHA256_HEX_SIZE]);
void hmac_sha256_hex(Str key, Str bytes, char out[SHA256_HEX_SIZE]);
void md5_digest(Str bytes, unsigned char out[MD5_SIZE]);
