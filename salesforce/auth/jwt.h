/* The signed assertion of a JWT bearer login. The key is read for each signature, and never reaches an error. */
#pragma once

#include "base/buf.h"
#include "base/err.h"
#include "base/time/timestamp.h"

typedef struct {
    const char *issuer, *subject, *audience;
    Millis expires_at;
} JwtClaims;

/* Both fail with ERR_USAGE unless the file holds an RSA private key in PEM form, with no passphrase. The file is read
 * each time, so a key can be replaced without a restart. */
bool jwt_check_key(const char *key_file, Err *err);
bool jwt_sign(const char *key_file, const JwtClaims *claims, Buf *out, Err *err);
