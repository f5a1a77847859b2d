/* Rejected events and rows. */
#include "state/rejected.h"

#include <stdio.h>

#include "base/text/codec.h"
#include "base/text/text.h"
#include "sinks/portable_sql.h"

static void add_payload(Buf *out, Str payload)
{
    if (utf8_valid_length(payload) == payload.len && (payload.len == 0 || !memchr(payload.data, 0, payload.len))) {
        buf_add(out, payload.data, payload.len);
    } else {
        buf_add_text(out, "base64:");
        base64_encode(out, payload);
    }
}

bool rejections_add(Sink *sink, const Rejection *rejection, Err *err)
{
    const char *sql = "INSERT INTO _sfmirror_rejected (digest, object, id, reason, payload, rejected_at, org_time)"
                      " VALUES ($1, $2, $3, $4, $5, $6, $7)"
                      " ON CONFLICT (digest) DO UPDATE SET reason = $4, org_time = $7, resolved_at = NULL";
    Arena arena = {0};
    Buf payload = {0};
    Buf reason = {0};
    char digest[SHA256_HEX_SIZE];

    if (rejection->form == PAYLOAD_DIGEST)
        snprintf(digest, sizeof digest, "%.*s", (int)rejection->payload.len, rejection->payload.data);
    else
        sha256_hex(rejection->payload, digest);
    if (rejection->form != PAYLOAD_KEPT)
        buf_printf(&payload, "sha256:%s", digest);
    else
        add_payload(&payload, rejection->payload);
    text_add_printable(&reason, str_of(rejection->reason));

    const char *key = rejection->id ? arena_printf(&arena, "%s:%s", digest, rejection->id) : digest;
    bool ok = sql_run(sink,
                      QUERY(sql, key, rejection->object, rejection->id, buf_text(&reason), buf_text(&payload),
                            param_time(&arena, sink->commit_time), param_time(&arena, rejection->org_time)),
                      err);
    buf_free(&reason);
    buf_free(&payload);
    arena_free(&arena);
    return ok;
}

/* `condition` has the object, or '' for none, in $1 and one more parameter in $2. */
static bool resolve_where(Sink *sink, const char *condition, const char *object, const char *other, Err *err)
{
    Arena arena = {0};
    const char *sql = arena_printf(&arena,
                                   "UPDATE _sfmirror_rejected SET resolved_at = $3"
                                   " WHERE resolved_at IS NULL AND coalesce(object, '') = $1 AND %s",
                                   condition);
    bool ok = sql_run(sink, QUERY(sql, object ? object : "", other, param_time(&arena, sink->commit_time)), err);

    arena_free(&arena);
    return ok;
}

bool rejections_resolve(Sink *sink, const char *object, const Str *ids, size_t count, Err *err)
{
    Arena arena = {0};
    bool ok = count == 0 || resolve_where(sink, "id IN " LISTED_IDS, object, param_ids(&arena, ids, count), err);

    arena_free(&arena);
    return ok;
}

bool rejections_resolve_before(Sink *sink, const char *object, Millis read_until, Err *err)
{
    Arena arena = {0};
    bool ok = resolve_where(sink, "id IS NULL AND org_time <= $2", object, param_time(&arena, read_until), err);

    arena_free(&arena);
    return ok;
}

bool rejections_resolve_object(Sink *sink, const char *object, Err *err)
{
    return resolve_where(sink, "object = $2", object, object, err);
}

#define HIDE_PAYLOADS "UPDATE _sfmirror_rejected SET payload = 'sha256:' || substr(digest, 1, 64)"
#define OF_LISTED " FROM _sfmirror_rejected WHERE id IN (SELECT value FROM json_each($1))"

bool rejections_hide_payloads(Sink *sink, const char *object, Err *err)
{
    return sql_run(sink, QUERY(HIDE_PAYLOADS " WHERE object = $1 OR object IS NULL", object), err);
}

bool rejections_erase(Sink *sink, const Str *ids, size_t count, Err *err)
{
    const char *hide =
        HIDE_PAYLOADS " WHERE id IS NULL OR substr(digest, 1, 64) IN (SELECT substr(digest, 1, 64)" OF_LISTED ")";
    Arena arena = {0};
    const char *listed = param_ids(&arena, ids, count);
    bool ok = count == 0 ||
              (sql_run(sink, QUERY(hide, listed), err) && sql_run(sink, QUERY("DELETE" OF_LISTED, listed), err));

    arena_free(&arena);
    return ok;
}

bool rejections_count_unresolved(Sink *sink, int64_t *count, Err *err)
{
    return sql_number(sink, PLAIN_QUERY("SELECT count(*) FROM _sfmirror_rejected WHERE resolved_at IS NULL"), count,
                      err);
}
