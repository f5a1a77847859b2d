/* Signs a JWT with RS256. */
#include "salesforce/auth/jwt.h"

#include <errno.h>
#include <inttypes.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include "base/json/json.h"
#include "base/text/codec.h"

static EVP_PKEY *load_key(const char *path, Err *err)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        err_record(err, ERR_USAGE, 0, "cannot read jwt_key_file %s: %s", path, strerror(errno));
        return NULL;
    }
    char no_passphrase[] = ""; /* without one, OpenSSL would ask at the terminal */
    EVP_PKEY *key = PEM_read_PrivateKey(file, NULL, NULL, no_passphrase);
    fclose(file);
    ERR_clear_error();
    if (key && EVP_PKEY_base_id(key) == EVP_PKEY_RSA)
        return key;
    EVP_PKEY_free(key);
    err_record(err, ERR_USAGE, 0, "jwt_key_file %s holds no RSA private key", path);
    err_record_hint(err, "give the key rather than its certificate, in PEM form and without a passphrase");
    return NULL;
}

bool jwt_check_key(const char *key_file, Err *err)
{
    EVP_PKEY *key = load_key(key_file, err);
    bool ok = key != NULL;
    EVP_PKEY_free(key);
    return ok;
}

static void add_claims(Buf *out, const JwtClaims *claims)
{
    Buf json = {0};
    buf_add_text(&json, "{\"iss\":");
    json_add_string(&json, str_of(claims->issuer));
    buf_add_text(&json, ",\"sub\":");
    json_add_string(&json, str_of(claims->subject));
    buf_add_text(&json, ",\"aud\":");
    json_add_string(&json, str_of(claims->audience));
    buf_printf(&json, ",\"exp\":%" PRId64 "}", claims->expires_at / 1000);
    base64url_encode(out, buf_str(&json));
    buf_free(&json);
}

static bool sign(EVP_PKEY *key, Str text, Buf *signature)
{
    size_t length = (size_t)EVP_PKEY_size(key);
    unsigned char *bytes = (unsigned char *)buf_reserve(signature, length);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool ok = context && EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
              EVP_DigestSign(context, bytes, &length, (const unsigned char *)text.data, text.len) == 1;
    EVP_MD_CTX_free(context);
    ERR_clear_error();
    signature->len = ok ? length : 0;
    return ok;
}

bool jwt_sign(const char *key_file, const JwtClaims *claims, Buf *out, Err *err)
{
    EVP_PKEY *key = load_key(key_file, err);
    if (!key)
        return false;
    size_t start = out->len;
    base64url_encode(out, str_of("{\"alg\":\"RS256\"}"));
    buf_add_char(out, '.');
    add_claims(out, claims);

    Buf signature = {0};
    bool ok = sign(key, (Str){out->data + start, out->len - start}, &signature);
    buf_add_char(out, '.');
    base64url_encode(out, buf_str(&signature));
    buf_free(&signature);
    EVP_PKEY_free(key);
    return ok || err_set(err, ERR_USAGE, "cannot sign with jwt_key_file %s", key_file);
}
