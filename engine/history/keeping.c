#include "engine/history/keeping.h"

#include "base/log.h"
#include "engine/history/chain.h"
#include "engine/history/settling.h"
#include "engine/history/versions_table.h"
#include "engine/reads/tasks.h"
#include "state/history/versions.h"

bool history_start_unloaded(Mirror *mirror, Object *object, Err *err)
{
    const ObjectRecord *record = &object->record;
    /* A row that is stamped later than the stream's time was stored by a read that ran ahead. */
    Millis stream_time = object_is_covered(mirror, object) ? mirror->checkpoint.stream_time : TIME_NONE;

    if (!versions_table_ensure(mirror, object, err))
        return false;
    log_info("keeping the versions of %s in \"%s\"", object_name(object), object->versions.record.table_name);
    return doubts_add_rows(mirror->sink, record->table, chains_stamp_column(record), stream_time, mirror->org_time,
                           err) &&
           doubts_add_open_versions(mirror->sink, object->versions.layout, err) &&
           doubts_summarize(mirror->sink, object_name(object), &object->versions.doubts, err);
}

bool history_start(Mirror *mirror, Object *object, Err *err)
{
    return history_start_unloaded(mirror, object, err) && history_settle_now(mirror, object, err);
}

bool history_stop(Mirror *mirror, Object *object, Err *err)
{
    ObjectVersions *versions = &object->versions;

    log_warn("%s is not named by `history`, so no more of its versions are kept; \"%s\" stays as it is",
             object_name(object), versions->record.table_name);
    versions->record.is_on = false;
    versions->doubts.count = 0;
    return history_save(mirror->sink, object_name(object), &versions->record, err) &&
           doubts_clear(mirror->sink, object_name(object), err);
}

bool history_expire(Mirror *mirror, Err *err)
{
    Millis keep = mirror->options->history_keep;
    Millis now = mirror_has_org(mirror) ? mirror->org_time : mirror->sink->commit_time;

    for (size_t i = 0; keep > 0 && keep != TIME_NEVER && i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];
        int64_t removed = 0;

        if (!object_is_active(object) || !object_keeps_history(object))
            continue;

        const Table *layout = versions_table_layout(mirror, object, err);
        if (!layout || !versions_expire(mirror->sink, layout, now - keep, &removed, err))
            return false;
        if (removed > 0)
            log_info("removed %lld expired versions of %s", (long long)removed, object_name(object));
    }
    return true;
}
