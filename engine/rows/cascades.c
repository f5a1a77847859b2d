/* Follows foreign keys' actions from the rows that are about to be written. */
#include "engine/rows/cascades.h"

#include <stdlib.h>

#include "engine/rows/observer.h"
#include "state/tables/rows.h"

struct Cascade {
    Object *object;
    Str id;
    bool may_be_deleted; /* and what refers to it has been noted */
    bool excused;
};

/* Rows of one table that are deleted, or whose column is set. */
typedef struct Cause {
    const Object *object;
    const char *column; /* NULL for a delete */
    Str *ids;
    size_t count;
    struct Cause *next;
} Cause;

static Str key_of(Cascades *cascades, const Object *object, Str id)
{
    return str_of(arena_printf(&cascades->arena, "%s %.*s", object->record.table->name, (int)id.len, id.data));
}

static Cascade *note(Cascades *cascades, Object *object, Str id)
{
    Str key = key_of(cascades, object, id);
    Cascade *row = map_get(&cascades->by_row, key);

    if (!row) {
        row = arena_alloc(&cascades->arena, sizeof *row);
        *row = (Cascade){.object = object, .id = id};
        map_put(&cascades->by_row, key, row);
        cascades->rows = xgrow(cascades->rows, &cascades->capacity, cascades->count + 1, sizeof(Cascade *));
        cascades->rows[cascades->count++] = row;
    }
    return row;
}

static Object *object_of_table(const Mirror *mirror, const char *table)
{
    for (size_t i = 0; i < mirror->object_count; i++)
        if (object_has_table(mirror->objects[i]) && text_equal(mirror->objects[i]->record.table->name, table))
            return mirror->objects[i];
    return NULL;
}

static Cause *cause_new(Cascades *cascades, const Object *object, const char *column, size_t room, Cause *next)
{
    Cause *cause = arena_alloc(&cascades->arena, sizeof *cause);

    *cause = (Cause){object, column, arena_calloc(&cascades->arena, room, sizeof(Str)), 0, next};
    return cause;
}

/* Rows that are deleted in turn become a cause that follows this one. */
static bool follow_key(Cascades *cascades, Mirror *mirror, Cause *cause, const KeyAction *action, Err *err)
{
    Object *child = object_of_table(mirror, action->table);
    StrList found = {0};

    if (!child || !(cause->column ? text_equal(cause->column, action->updated_column) : action->acts_on_delete))
        return true;
    if (!rows_referring(mirror->sink, child->record.table, action, cause->object->record.table, cause->ids,
                        cause->count, &cascades->arena, &found, err))
        return false;

    Cause *deleted = cause->next = cause_new(cascades, child, NULL, found.count, cause->next);
    for (size_t i = 0; i < found.count; i++) {
        Cascade *row = note(cascades, child, str_of(found.items[i]));

        if (!cause->column && action->cascades_delete && !row->may_be_deleted) {
            row->may_be_deleted = true;
            deleted->ids[deleted->count++] = row->id;
        }
    }
    return true;
}

static bool follow_causes(Cascades *cascades, Mirror *mirror, Cause *cause, Err *err)
{
    for (; cause; cause = cause->next) {
        if (cause->count == 0)
            continue;

        const TableRules *rules = sink_rules(mirror->sink, cause->object->record.table->name, err);
        if (!rules)
            return false;
        for (size_t i = 0; i < rules->action_count; i++)
            if (!follow_key(cascades, mirror, cause, &rules->actions[i], err))
                return false;
    }
    return true;
}

static bool is_cause(const Table *table, const RowWrite *write, const char *column)
{
    size_t index = column ? table_find_by_name(table, column) : NO_COLUMN;

    if (!column)
        return write->kind == WRITE_DELETE;
    /* Every write holds the id, and none changes it. */
    return write->kind == WRITE_UPDATE && index != NO_COLUMN && index != COLUMN_ID &&
           write->values[index].kind != VALUE_ABSENT;
}

bool cascades_foresee(Cascades *cascades, Mirror *mirror, const Object *object, const RowWrite *writes, size_t count,
                      Err *err)
{
    const TableRules *rules = sink_rules(mirror->sink, object->record.table->name, err);

    if (!rules || rules->action_count == 0)
        return rules != NULL;

    Cause *causes = cause_new(cascades, object, NULL, count, NULL);
    for (size_t i = 0; i < rules->action_count; i++)
        if (rules->actions[i].updated_column)
            causes = cause_new(cascades, object, rules->actions[i].updated_column, count, causes);
    for (Cause *cause = causes; cause; cause = cause->next)
        for (size_t i = 0; i < count; i++)
            if (is_cause(object->record.table, &writes[i], cause->column))
                cause->ids[cause->count++] = value_str(writes[i].values[COLUMN_ID]);
    return follow_causes(cascades, mirror, causes, err);
}

void cascades_excuse(Cascades *cascades, const Object *object, Str id)
{
    Cascade *row = cascades->count > 0 ? map_get(&cascades->by_row, key_of(cascades, object, id)) : NULL;

    if (row)
        row->excused = true;
}

static bool repair_object(Cascades *cascades, Mirror *mirror, Object *object, DeleteWatch *watch, Str *ids, Err *err)
{
    Fetch fetch = {.table = object->record.table, .ids = ids};

    for (size_t i = 0; i < cascades->count; i++)
        if (cascades->rows[i]->object == object && !cascades->rows[i]->excused)
            ids[fetch.id_count++] = cascades->rows[i]->id;
    if (!sink_fetch(mirror->sink, &fetch, &cascades->arena, err))
        return false;
    for (size_t i = 0; i < fetch.id_count; i++) {
        if (fetch.rows[i])
            continue;
        delete_watch_expect(watch, mirror, object);
        observer_rows_lost(object, 1);
    }
    return object->record.state == OBJECT_RETIRED ||
           mirror_queue_repairs(mirror, object, "cascade", ids, fetch.id_count, err);
}

bool cascades_repair(Cascades *cascades, Mirror *mirror, DeleteWatch *watch, Err *err)
{
    if (cascades->count == 0)
        return true;

    Str *ids = arena_calloc(&cascades->arena, cascades->count, sizeof *ids);
    for (size_t i = 0; i < mirror->object_count; i++)
        if (!repair_object(cascades, mirror, mirror->objects[i], watch, ids, err))
            return false;
    return true;
}

void cascades_free(Cascades *cascades)
{
    free(cascades->rows);
    map_free(&cascades->by_row);
    arena_free(&cascades->arena);
    *cascades = (Cascades){0};
}
