/* Reads queued rows from the org by id. While a repair is under way nothing else is written, so what it brings cannot
 * be older than the row, and even a record that never stops changing gets mended. */
#include "base/log.h"
#include "engine/core.h"
#include "engine/reads/tasks.h"
#include "engine/rows/reconcile.h"
#include "state/repair.h"
#include "state/tables/rows.h"

void repair_free(Repair *repair)
{
    read_task_free(&repair->task);
    map_free(&repair->returned);
    arena_free(&repair->arena);
    *repair = (Repair){.turn = repair->turn};
}

/* Ids are gathered for a moment, so that a trickle of gaps does not cost an API call each. */
static bool is_ready(Engine *engine, Object *object)
{
    Retry *retry = &object->repairs.retry;

    if (!object->repairs.waiting || !object_is_active(object) || object->reads.halted)
        return false;
    if (retry->at == 0 && engine->options->mode == MODE_FOLLOW)
        retry->at = engine->now.monotonic + time_earlier(engine->options->settle, SECONDS(1));
    return engine_is_due(engine, retry->at) && reading_is_possible(engine, object);
}

static bool start(Engine *engine, Object *object, Err *err)
{
    Repair *repair = &engine->repair;
    const char *name = object_name(object);

    if (!repairs_peek(engine->mirror.sink, name, READ_MAX_IDS, &repair->arena, &repair->ids, err))
        return false;
    if (repair->ids.count == 0) {
        object->repairs.waiting = false;
        object_work_succeeded(object, &object->repairs.retry);
        repair_free(repair);
        return true;
    }
    repair->object = object;
    repair->task = read_task_new(0, name, READ_REPAIR);
    xreplace(&repair->task.fields, read_fields_choose(&object->record, READ_REPAIR, &repair->arena));

    Request *request = reading_request(engine, object, &repair->task, LANE_URGENT);
    const char **ids = arena_alloc(&request->arena, repair->ids.count * sizeof *ids);
    for (size_t i = 0; i < repair->ids.count; i++)
        ids[i] = arena_strdup(&request->arena, repair->ids.items[i]);
    request->read.ids = (StrList){ids, repair->ids.count};
    request->time_limit = retry_time_limit(&object->repairs.retry);
    repair->ticket = request->ticket;
    log_debug("%s: repairing %zu rows", name, repair->ids.count);
    return true;
}

bool repairing_tick(Engine *engine, Err *err)
{
    size_t count = engine->mirror.object_count;

    for (size_t i = 0; i < count; i++) {
        size_t index = (engine->repair.turn + i) % count;
        Object *object = engine->mirror.objects[index];

        if (!is_ready(engine, object) || engine_urgent_is_busy(engine) || describing_holds_stream(engine))
            continue;
        if (!start(engine, object, err))
            return false;
        if (engine->repair.ticket) {
            engine->repair.turn = index + 1;
            break;
        }
    }
    return true;
}

bool repairing_page(Engine *engine, const ReadPage *page, Err *err)
{
    Repair *repair = &engine->repair;
    size_t field_count = read_fields_parse(&repair->object->record, repair->task.fields, &repair->arena).field_count;
    Str *ids = arena_alloc(&repair->arena, page->row_count * sizeof *ids);

    for (size_t i = 0; i < page->row_count; i++) {
        ids[i] = str_of(arena_text(&repair->arena, value_str(page->values[i * field_count])));
        map_put(&repair->returned, ids[i], repair);
    }
    return reconcile_page(&engine->mirror, repair->object, &repair->task, page, &engine->scratch, err) &&
           repairs_remove(engine->mirror.sink, repair->task.object, ids, page->row_count, err);
}

static bool finish(Engine *engine, Err *err)
{
    Repair *repair = &engine->repair;
    Object *object = repair->object;
    Sink *sink = engine->mirror.sink;
    Str *denied = arena_alloc(&repair->arena, repair->ids.count * sizeof *denied);
    size_t count = 0;
    int64_t doomed = 0;

    for (size_t i = 0; i < repair->ids.count; i++)
        if (!map_get(&repair->returned, str_of(repair->ids.items[i])))
            denied[count++] = str_of(repair->ids.items[i]);
    /* An object that was never loaded is reread by repairs, so they must mind what a load's sweep would. */
    if (!object_is_loaded_or_loading(object) && engine->options->mode == MODE_FOLLOW &&
        !rows_count_live_among(sink, object->record.table, denied, count, &doomed, err))
        return false;
    if (mass_delete_stops(engine, object, &object->repairs.retry, doomed, (int64_t)repair->ids.count))
        return engine_begin(engine, err);
    engine->mirror.repairs += repair->ids.count;
    object_work_succeeded(object, &object->repairs.retry);
    if (repair->ids.count == READ_MAX_IDS)
        object->repairs.retry.at = engine->now.monotonic;
    return engine_begin(engine, err) &&
           reconcile_denied(&engine->mirror, object, denied, count, &engine->scratch, err) &&
           repairs_remove(sink, repair->task.object, denied, count, err) &&
           repairs_exist(sink, repair->task.object, &object->repairs.waiting, err);
}

bool repairing_ended(Engine *engine, const Err *failure, Err *err)
{
    Object *object = engine->repair.object;
    bool ok = failure ? object_work_failed(engine, object, &object->repairs.retry, failure, err) : finish(engine, err);

    repair_free(&engine->repair);
    return ok;
}
