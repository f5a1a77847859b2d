#include "engine/privacy/purge.h"

#include "base/log.h"
#include "engine/rows/flush.h"
#include "state/tables/rows.h"

static Millis now_of(const Mirror *mirror)
{
    return mirror->org_time != TIME_NONE ? mirror->org_time : mirror->sink->commit_time;
}

static bool purge_batch(Mirror *mirror, Object *object, const Str *ids, size_t count, Map *refused, Err *err)
{
    Arena arena = {0};
    PendingWrites pending = pending_start(object, &arena);

    for (size_t i = 0; i < count; i++)
        pending_row(&pending, ids[i]);

    bool ok = pending_fetch(&pending, mirror, err);
    for (size_t i = 0; ok && i < pending.count; i++)
        pending_purge(pending.rows[i], now_of(mirror));
    ok = ok && flush_all(&pending, mirror, ORIGIN_READ, err);
    for (size_t i = 0; ok && refused && i < pending.count; i++)
        if (pending.rows[i]->outcome == OUTCOME_REFUSED)
            map_put(refused, pending.rows[i]->id, object);
    pending_free(&pending);
    arena_free(&arena);
    return ok;
}

bool purge_rows(Mirror *mirror, Object *object, const Str *ids, size_t count, Map *refused, Err *err)
{
    size_t most = PENDING_BYTES / pending_row_bytes(object) + 1;

    assert(mirror->in_transaction);
    for (size_t from = 0; from < count; from += most)
        if (!purge_batch(mirror, object, ids + from, count - from < most ? count - from : most, refused, err))
            return false;
    return true;
}

static bool purge_flagged_before(Mirror *mirror, Object *object, Millis before, Err *err)
{
    enum { IDS_AT_ONCE = 10000 };
    int64_t rows_before = object->record.row_count;
    char after[ID_SIZE] = "";
    size_t count = IDS_AT_ONCE;
    bool ok = true;

    while (ok && count == IDS_AT_ONCE) {
        Arena arena = {0};
        Str *ids = NULL;

        ok = rows_flagged_before(mirror->sink, object->record.table, before, after, IDS_AT_ONCE, &arena, &ids, &count,
                                 err) &&
             purge_rows(mirror, object, ids, count, NULL, err);
        if (ok && count > 0 && !id_normalize(ids[count - 1], after))
            count = 0;
        arena_free(&arena);
    }
    if (ok && object->record.row_count < rows_before)
        log_info("removed %lld rows of %s that were deleted longer ago than soft_delete_keep",
                 (long long)(rows_before - object->record.row_count), object_name(object));
    return ok;
}

bool purge_expired_rows(Mirror *mirror, Err *err)
{
    const EngineOptions *options = mirror->options;

    for (size_t i = 0; options_expire_flagged_rows(options) && i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];

        if (object_is_active(object) && object_has_table(object) &&
            !purge_flagged_before(mirror, object, now_of(mirror) - options->soft_delete_keep, err))
            return false;
    }
    return true;
}
