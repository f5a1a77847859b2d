/* Leaves requests in the bookkeeping, which the follow looks for every second. */
#include "run/delegate.h"

#include "engine/mirror.h"
#include "engine/startup/object_choice.h"
#include "sinks/open.h"
#include "state/writer.h"

static bool is_followed(const Object *object)
{
    return object && object->record.state != OBJECT_RETIRED;
}

static bool check_named_objects(Mirror *mirror, StrList names, Err *err)
{
    for (size_t i = 0; i < names.count; i++) {
        if (!is_followed(mirror_find(mirror, names.items[i])) && pattern_is_literal(names.items[i]) &&
            (mirror->options->only.count > 0 || !choice_excludes(mirror->options, names.items[i]))) {
            err_record(err, ERR_LOCKED, 0, "a running follow holds the mirror, and does not mirror %s", names.items[i]);
            return err_hint(err, "add it to the objects setting, and restart follow or send it SIGHUP");
        }
    }
    return true;
}

static bool queue_requests(Mirror *mirror, Err *err)
{
    const EngineOptions *options = mirror->options;
    StrList names = options->only.count > 0 ? options->only : options->objects;

    if (!check_named_objects(mirror, names, err) || !sink_begin(mirror->sink, err))
        return false;
    for (size_t i = 0; i < mirror->object_count; i++) {
        BackfillRequest request = {mirror->objects[i]->record.table->object, options->full, options->allow_mass_delete};

        if (is_followed(mirror->objects[i]) && (options->only.count == 0 || strlist_has(names, request.object)) &&
            !backfill_requests_add(mirror->sink, &request, err))
            return false;
    }
    return sink_commit(mirror->sink, err);
}

static bool delegate_to_holder(Sink *sink, const EngineOptions *options, bool *queued, Err *err)
{
    Arena arena = {0};
    WriterRecord writer;
    bool ok = writer_load(sink, &arena, &writer, err);

    if (ok && text_equal(writer.command, "follow")) {
        Mirror mirror;

        ok = *queued = mirror_open(&mirror, sink, options, err) && queue_requests(&mirror, err);
        mirror_close(&mirror);
    }
    arena_free(&arena);
    return ok;
}

bool delegate_backfill(const FollowOptions *options, bool *queued, Err *err)
{
    *queued = false;
    if (options->engine.new_org || options->engine.clear_excluded || options->engine.adopt)
        return true;

    Sink *sink = sink_open(&options->sink, SINK_GUEST, err);
    bool ok = sink && delegate_to_holder(sink, &options->engine, queued, err);
    sink_close(sink);
    return ok;
}
