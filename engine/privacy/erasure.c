#include "engine/privacy/erasure.h"

#include <stdlib.h>

#include "base/log.h"
#include "engine/history/versions_table.h"
#include "engine/privacy/purge.h"
#include "engine/reads/tasks.h"
#include "schema/privacy/field_history.h"
#include "state/deleted.h"
#include "state/privacy/erased.h"
#include "state/repair.h"
#include "state/tables/rows.h"

static const char REFUSAL[] =
    "a foreign key, a trigger or a row security policy keeps its row, or one of its field history";

/* One request in hand. */
typedef struct {
    Mirror *mirror;
    Object *object;
    Arena *arena;
    Str *ids; /* those that have not been refused */
    size_t count;
} Erasure;

static bool is_history_of(const Object *candidate, const Object *object)
{
    return object_has_table(candidate) && field_history_is_of(object_name(candidate), object_name(object));
}

/* The user may have dropped a retired table or column. */
static bool has_column(const Erasure *erasure, const Object *object, size_t column, bool *has, Err *err)
{
    const Table *table = object->record.table;
    TableFacts facts = {0};
    bool ok = sink_inspect(erasure->mirror->sink, table->name, NULL, erasure->arena, &facts, err);

    *has = column != NO_COLUMN && strlist_has(facts.columns, table->columns[column].name);
    return ok;
}

/* Also while history is off, since its table stays. */
static bool erase_versions(const Erasure *erasure, Object *object, const Str *ids, size_t count, Err *err)
{
    Sink *sink = erasure->mirror->sink;
    StrList columns = {0};

    return versions_table_columns(erasure->mirror, object, erasure->arena, &columns, err) &&
           (columns.count == 0 ||
            rows_delete_from(sink, object->versions.record.table_name, object->record.table, ids, count, err)) &&
           doubts_remove(sink, object_name(object), ids, count, err);
}

/* All that is kept of the records beside their rows. */
static bool forget(const Erasure *erasure, Object *object, const Str *ids, size_t count, Err *err)
{
    Sink *sink = erasure->mirror->sink;

    object->record.purged_at = sink->commit_time;
    erasure->mirror->rejections_changed = true;
    return erase_versions(erasure, object, ids, count, err) &&
           repairs_remove(sink, object_name(object), ids, count, err) && rejections_erase(sink, ids, count, err);
}

static void drop_refused(Erasure *erasure, const Map *refused)
{
    size_t kept = 0;

    for (size_t i = 0; i < erasure->count; i++)
        if (!map_get(refused, erasure->ids[i]))
            erasure->ids[kept++] = erasure->ids[i];
    erasure->count = kept;
}

static bool erase_field_history(Erasure *erasure, Object *history, Err *err)
{
    Sink *sink = erasure->mirror->sink;
    const Table *table = history->record.table;
    size_t parent = field_history_parent_column(table);
    Str *ids = NULL, *parents = NULL;
    size_t count = 0;
    bool has_parent = false;
    Map refused = {0};

    bool ok = has_column(erasure, history, parent, &has_parent, err) &&
              (!has_parent || rows_matching(sink, table, parent, erasure->ids, erasure->count, erasure->arena, &ids,
                                            &parents, &count, err)) &&
              purge_rows(erasure->mirror, history, ids, count, &refused, err) &&
              forget(erasure, history, ids, count, err) && rejections_hide_payloads(sink, table->object, err);
    for (size_t i = 0; ok && i < count; i++)
        if (map_get(&refused, ids[i]))
            map_put(&refused, parents[i], history);
    drop_refused(erasure, &refused);
    map_free(&refused);
    return ok;
}

static bool erase_rows(Erasure *erasure, Err *err)
{
    Map refused = {0};
    bool has_table = false;
    bool ok =
        has_column(erasure, erasure->object, COLUMN_ID, &has_table, err) &&
        (!has_table || purge_rows(erasure->mirror, erasure->object, erasure->ids, erasure->count, &refused, err)) &&
        rejections_erase(erasure->mirror->sink, erasure->ids, erasure->count, err);

    drop_refused(erasure, &refused);
    map_free(&refused);
    return ok;
}

/* Field history goes first, since its rows may refer to the record's. */
static bool erase(Erasure *erasure, Err *err)
{
    Mirror *mirror = erasure->mirror;

    for (size_t i = 0; i < mirror->object_count; i++)
        if (is_history_of(mirror->objects[i], erasure->object) &&
            !erase_field_history(erasure, mirror->objects[i], err))
            return false;
    if (!erase_rows(erasure, err) || !forget(erasure, erasure->object, erasure->ids, erasure->count, err))
        return false;
    for (size_t i = 0; i < erasure->count; i++)
        erased_ids_add(&mirror->erased, erasure->ids[i]);
    return erased_add(mirror->sink, object_name(erasure->object), erasure->ids, erasure->count, err);
}

static bool let_back(const Erasure *erasure, Err *err)
{
    Mirror *mirror = erasure->mirror;
    Object *object = erasure->object;
    Str *ids = arena_calloc(erasure->arena, erasure->count, sizeof *ids);
    size_t count = 0;

    for (size_t i = 0; i < erasure->count; i++) {
        if (erased_ids_have(&mirror->erased, erasure->ids[i]))
            ids[count++] = erasure->ids[i];
        erased_ids_remove(&mirror->erased, erasure->ids[i]);
    }
    /* Nothing remembers which rows of field history they had. */
    for (size_t i = 0; count > 0 && i < mirror->object_count; i++) {
        Object *history = mirror->objects[i];

        if (is_history_of(history, object) && history->record.state != OBJECT_RETIRED &&
            object_is_loaded_or_loading(history) && !tasks_add(mirror, history, READ_LOAD, err))
            return false;
    }
    /* A tombstone holds off events until a read lifts it, and an object that only files feed is never read. */
    return erased_remove(mirror->sink, object_name(object), ids, count, err) &&
           (object_is_loaded_or_loading(object) ||
            tombstones_remove(mirror->sink, object_name(object), ids, count, err)) &&
           mirror_queue_repairs(mirror, object, "erasure_undone", ids, count, err);
}

/* Leaves in the request only the ids that were refused. */
static bool carry_out(Mirror *mirror, EraseRequest *request, Arena *arena, Err *err)
{
    Erasure erasure = {mirror, mirror_find(mirror, request->object), arena,
                       arena_calloc(arena, request->count, sizeof(Str)), request->count};

    if (!erasure.object || !object_has_table(erasure.object))
        return true;

    const int64_t *erased = &erasure.object->record.erased;
    int64_t before = *erased;
    memcpy(erasure.ids, request->ids, request->count * sizeof(Str));
    if (!(request->action == ERASE_UNDO ? let_back(&erasure, err) : erase(&erasure, err)) ||
        !erased_count(mirror->sink, request->object, &erasure.object->record.erased, err) ||
        !erase_requests_remove(mirror->sink, request, erasure.ids, erasure.count, err))
        return false;
    if (*erased != before)
        log_info("%s %lld of the records of %s", *erased < before ? "let back" : "erased", llabs(*erased - before),
                 request->object);

    Str *left = arena_calloc(arena, request->count, sizeof *left);
    size_t left_count = 0;
    for (size_t i = 0, done = 0; i < request->count; i++) {
        if (done < erasure.count && str_equal(erasure.ids[done], request->ids[i]))
            done++;
        else
            left[left_count++] = request->ids[i];
    }
    request->ids = left;
    request->count = left_count;
    return true;
}

/* A row that a foreign key holds may go once another object's has, so the rest are tried again while any goes. */
static bool carry_out_all(Mirror *mirror, EraseRequest *requests, size_t count, Arena *arena, Err *err)
{
    for (bool any_went = true; any_went;) {
        any_went = false;
        for (size_t i = 0; i < count; i++) {
            size_t before = requests[i].count;

            if (before > 0 && !carry_out(mirror, &requests[i], arena, err))
                return false;
            any_went |= requests[i].count < before;
        }
    }
    for (size_t i = 0; i < count; i++)
        for (size_t id = 0; id < requests[i].count; id++)
            if (!erase_requests_refuse(mirror->sink, requests[i].ids[id], REFUSAL, err))
                return false;
    return true;
}

static bool names_its_records(const Table *history)
{
    size_t parent = field_history_parent_column(history);

    return parent != NO_COLUMN && column_is_written(&history->columns[parent]);
}

void erasure_warn_of_what_stays(const Mirror *mirror, const RecordRef *records, size_t count)
{
    for (size_t i = 0; i < mirror->object_count; i++) {
        const Object *history = mirror->objects[i];
        size_t at = 0;

        if (!object_has_table(history) || names_its_records(history->record.table))
            continue;
        while (at < count && !field_history_is_of(object_name(history), records[at].object))
            at++;
        if (at < count)
            log_warn("rows of %s may keep these records' values, because the id of their %s is not mirrored; "
                     "include that field, run `sfmirror backfill`, and erase them again",
                     object_name(history), records[at].object);
    }
}

bool erasure_take_requests(Mirror *mirror, Err *err)
{
    Arena arena = {0};
    EraseRequest *requests = NULL;
    size_t count = 0;
    bool ok = erase_requests_load(mirror->sink, &arena, &requests, &count, err) &&
              (count == 0 || (mirror_begin_prompt(mirror, err) && carry_out_all(mirror, requests, count, &arena, err)));

    arena_free(&arena);
    return ok;
}
