#include "engine/history/chain.h"

#include <stdlib.h>

#include "engine/history/versions_table.h"

size_t chains_stamp_column(const ObjectRecord *record)
{
    size_t column = table_find(record->table, record->stamp_field ? record->stamp_field : "SystemModstamp");

    if (column == NO_COLUMN)
        return NO_COLUMN;

    const Column *stamp = &record->table->columns[column];
    return column_is_written(stamp) && stamp->field.type == TYPE_DATETIME ? column : NO_COLUMN;
}

static void sort_fields(Chains *chains)
{
    const Table *table = chains->table;

    chains->by_name = arena_alloc(chains->arena, table->column_count * sizeof *chains->by_name);
    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++)
        if (column_is_written(&table->columns[i]))
            chains->by_name[chains->field_count++] = i;
    versions_sort_fields(table, chains->by_name, chains->field_count);
}

bool chains_open(Chains *chains, Mirror *mirror, Object *object, const Str *ids, size_t count, Arena *arena, Err *err)
{
    *chains = (Chains){.mirror = mirror,
                       .object = object,
                       .table = object->record.table,
                       .layout = versions_table_layout(mirror, object, err),
                       .arena = arena,
                       .person = person_columns(object->record.table),
                       .stamp_column = chains_stamp_column(&object->record)};
    sort_fields(chains);
    return chains->layout &&
           versions_find_latest(mirror->sink, chains->layout, ids, count, arena, &chains->latest, err);
}

void chains_free(Chains *chains)
{
    map_free(&chains->latest);
    free(chains->added.items);
    free(chains->closed);
    buf_free(&chains->changed);
}

bool chains_write(Chains *chains, Err *err)
{
    Sink *sink = chains->mirror->sink;
    size_t count = chains->added.count;
    RowWrite *writes = arena_alloc(chains->arena, count * sizeof *writes);

    for (size_t i = 0; i < count; i++)
        writes[i] = (RowWrite){.kind = WRITE_INSERT, .values = chains->added.items[i]};
    if (!versions_close(sink, chains->layout, chains->closed, chains->closed_count, err) ||
        (count > 0 && !sink_write(sink, chains->layout, writes, count, chains->arena, err)))
        return false;
    /* Going on without it would leave a hole that nothing can fill. */
    for (size_t i = 0; i < count; i++) {
        if (writes[i].refusal) {
            err_record(err, ERR_TARGET, SINK_LASTING, "the table \"%s\" refused a version: %s", chains->layout->name,
                       writes[i].refusal);
            return err_hint(err, "drop the constraint or trigger that refuses it, or take %s out of `history`",
                            chains->table->object);
        }
    }
    return true;
}

Chain chain_of(Chains *chains, Str id)
{
    const StoredVersion *stored = map_get(&chains->latest, id);

    return (Chain){chains, id, stored ? stored->values : NULL, true, stored ? stored->address : 0};
}

static bool is_live(const Value *version)
{
    return version && !value_is_true(version[COLUMN_IS_DELETED]);
}

bool chain_is_live(const Chain *chain)
{
    return is_live(chain->latest);
}

static void list_add(VersionList *list, Value *version)
{
    list->items = xgrow(list->items, &list->capacity, list->count + 1, sizeof(Value *));
    list->items[list->count++] = version;
}

/* Has the stored newest version's _valid_to written. */
static void close_latest(const Chain *chain)
{
    Chains *chains = chain->chains;

    chains->closed = xgrow(chains->closed, &chains->closed_capacity, chains->closed_count + 1, sizeof(StoredVersion));
    chains->closed[chains->closed_count++] = (StoredVersion){chain->latest, chain->address};
}

static bool retract_latest(Chain *chain, Err *err)
{
    const Chains *chains = chain->chains;

    chain->address = 0;
    return versions_retract(chains->mirror->sink, chains->layout, chain->latest, chains->arena, &chain->latest, err);
}

static Value *own(const Chains *chains, Value *version, VersionColumn column)
{
    return &version[versions_column(chains->layout, column)];
}

/* The fields of `base`, or NULLs, with those that `values` has laid over them. Either may be NULL. */
static Value *overlay(const Chains *chains, const Value *base, const Value *values)
{
    Value *version = arena_calloc(chains->arena, chains->layout->column_count, sizeof *version);

    for (size_t i = FIRST_FIELD_COLUMN; i < chains->table->column_count; i++) {
        if (column_is_retired(&chains->layout->columns[i]))
            continue;
        if (values && values[i].kind != VALUE_ABSENT)
            version[i] = values[i];
        else
            version[i] = base ? base[i] : value_null();
    }
    return version;
}

static bool differs(const Chains *chains, size_t column, const Value *a, const Value *b, bool as_doubles)
{
    /* Most values are carried over from the version before. */
    if (a[column].data == b[column].data && a[column].len == b[column].len && a[column].kind == b[column].kind)
        return false;
    return !value_equal(chains->table->columns[column].field.type, a[column], b[column],
                        as_doubles || chains->mirror->sink->fractions_are_doubles);
}

static Value changed_fields(Chains *chains, const Value *before, const Value *after)
{
    Buf *names = &chains->changed;

    names->len = 0;
    for (size_t i = 0; before && i < chains->field_count; i++) {
        if (!differs(chains, chains->by_name[i], before, after, false))
            continue;
        if (names->len > 0)
            buf_add_char(names, ',');
        buf_add_text(names, chains->table->columns[chains->by_name[i]].field.name);
    }
    return names->len > 0 ? value_of((Str){arena_text(chains->arena, buf_str(names)), names->len}) : value_null();
}

static Value text_or_null(const char *text)
{
    return text ? value_of(str_of(text)) : value_null();
}

/* Makes `version`, which has its fields, its flag and its _changed, the open one. */
static void append(Chain *chain, Value *version, VersionCause cause, Millis at, const RowVersion *event)
{
    Chains *chains = chain->chains;
    Value *before = chain->latest;
    int64_t number = 0;

    if (before) {
        at = time_later(at, value_time(*own(chains, before, VERSION_VALID_FROM)));
        (void)str_to_int64(value_str(*own(chains, before, VERSION_NUMBER)), &number);
    }
    version[COLUMN_ID] = value_of(chain->id);
    version[COLUMN_TRANSACTION_KEY] = text_or_null(event->transaction_key);
    version[COLUMN_COMMIT_USER] = text_or_null(event->transaction_key ? event->commit_user : NULL);
    *own(chains, version, VERSION_NUMBER) = value_from_int64(number + 1, chains->arena);
    *own(chains, version, VERSION_VALID_FROM) = value_from_time(at, chains->arena);
    *own(chains, version, VERSION_VALID_TO) = value_null();
    *own(chains, version, VERSION_CHANGE) = version_cause_value(cause);
    if (before)
        *own(chains, before, VERSION_VALID_TO) = *own(chains, version, VERSION_VALID_FROM);
    if (before && chain->latest_is_stored)
        close_latest(chain);
    list_add(&chains->added, version);
    chain->latest = version;
    chain->latest_is_stored = false;
}

/* Leaves out what events do not keep current, or carry less exactly than a read does. */
static bool differs_in_substance(const Chains *chains, const Value *open, const Value *row)
{
    for (size_t i = 0; i < chains->field_count; i++) {
        size_t index = chains->by_name[i];
        const Column *column = &chains->table->columns[index];

        if (!column->field.derived && column->state == COLUMN_LIVE && differs(chains, index, open, row, true) &&
            !(index == chains->person.name && person_name_is_joined(&chains->person, open, chains->arena)))
            return true;
    }
    return false;
}

/* When the row came to be as it is, as far as it tells. */
static Millis time_of(const Chains *chains, const RowImage *row)
{
    const Mirror *mirror = chains->mirror;
    Millis at = row->is_live ? TIME_NONE : row->deleted_at;

    if (row->values && chains->stamp_column != NO_COLUMN)
        at = time_later(at, value_time(row->values[chains->stamp_column]));
    if (row->version.transaction_key)
        at = time_later(at, row->version.commit_at);
    if (at != TIME_NONE)
        return at;
    return mirror_has_org(mirror) ? mirror->org_time : mirror->sink->commit_time;
}

bool chain_catch_up(Chain *chain, const RowImage *row, bool has_left)
{
    Chains *chains = chain->chains;
    const Value *open = chain->latest;

    if (!row->values && !is_live(open))
        return false;

    Value *version = overlay(chains, open, row->values);
    Value changed = changed_fields(chains, open, version);
    if (open && is_live(open) == row->is_live && !(row->is_live && differs_in_substance(chains, open, version)))
        return changed.kind == VALUE_SET;

    VersionCause cause = has_left && !row->is_live ? CAUSE_LEAVE : CAUSE_READ;
    version[COLUMN_IS_DELETED] = value_bool(!row->is_live);
    *own(chains, version, VERSION_CHANGED) = changed;
    append(chain, version, open ? cause : CAUSE_LOAD, time_of(chains, row), &row->version);
    return false;
}

static VersionCause cause_of(const TrailStep *step, const Value *before)
{
    if (!step->is_live)
        return CAUSE_DELETE;
    if (before)
        return is_live(before) ? CAUSE_UPDATE : CAUSE_UNDELETE;
    if (step->first_type == CHANGE_CREATE)
        return CAUSE_CREATE;
    return step->first_type == CHANGE_UPDATE ? CAUSE_UPDATE : CAUSE_UNDELETE;
}

/* Whether the stored open version is of an earlier part of the transaction. */
static bool continues_open_version(const Chain *chain, const char *transaction_key)
{
    Value *open = chain->latest;

    return open && transaction_key && chain->latest_is_stored &&
           str_is(value_str(open[COLUMN_TRANSACTION_KEY]), transaction_key) &&
           version_cause_of(*own(chain->chains, open, VERSION_CHANGE)) < CAUSE_LOAD;
}

static bool replace_open_version(Chain *chain, Value *version, const TrailStep *step, Err *err)
{
    Chains *chains = chain->chains;
    Value *open = chain->latest;
    VersionCause first_cause = version_cause_of(*own(chains, open, VERSION_CHANGE));

    if (!retract_latest(chain, err))
        return false;

    bool keeps_cause = !chain->latest && step->is_live && first_cause != CAUSE_DELETE;
    *own(chains, version, VERSION_CHANGED) = changed_fields(chains, chain->latest, version);
    append(chain, version, keeps_cause ? first_cause : cause_of(step, chain->latest),
           value_time(*own(chains, open, VERSION_VALID_FROM)), &step->version);
    /* Those before it may have expired. */
    *own(chains, version, VERSION_NUMBER) = *own(chains, open, VERSION_NUMBER);
    return true;
}

bool chain_retract(Chain *chain, const char *transaction_key, Err *err)
{
    Chains *chains = chain->chains;

    if (!continues_open_version(chain, transaction_key))
        return true;
    if (!retract_latest(chain, err))
        return false;
    if (chain->latest) {
        *own(chains, chain->latest, VERSION_VALID_TO) = value_null();
        close_latest(chain);
    }
    return true;
}

static bool differs_only_in_derived_fields(const Chains *chains, const Value *before, const Value *after)
{
    for (size_t i = 0; i < chains->field_count; i++)
        if (!chains->table->columns[chains->by_name[i]].field.derived &&
            differs(chains, chains->by_name[i], before, after, false))
            return false;
    return true;
}

static bool is_news(const Chains *chains, const Value *before, const Value *version, Value changed, bool is_in_doubt)
{
    if (!before || is_live(before) != is_live(version))
        return true;
    /* A read brought those, and the end of the doubt amends the open version with them. */
    if (is_in_doubt && differs_only_in_derived_fields(chains, before, version))
        return false;
    /* A record that was restored and deleted again has lost its formulas on the way, which is no change. */
    return changed.kind == VALUE_SET && (is_live(version) || differs_in_substance(chains, before, version));
}

bool chain_follow(Chain *chain, const Trail *trail, const Value *start, Err *err)
{
    Chains *chains = chain->chains;
    /* A row that is made anew has only what the events give it. */
    const Value *base = trail->start.values ? chain->latest : NULL;

    if (start)
        base = overlay(chains, base, start);
    for (const TrailStep *step = trail->steps; step < trail->steps + trail->count; step++) {
        const Value *before = chain->latest;

        if (!step->is_live && !step->written && !is_live(before))
            continue;

        Value *version = overlay(chains, step->written ? base : before, step->written);
        Value changed = changed_fields(chains, before, version);
        version[COLUMN_IS_DELETED] = value_bool(!step->is_live);
        *own(chains, version, VERSION_CHANGED) = changed;
        if (!is_news(chains, before, version, changed, start != NULL))
            continue;
        if (!continues_open_version(chain, step->version.transaction_key))
            append(chain, version, cause_of(step, before), step->version.commit_at, &step->version);
        else if (!replace_open_version(chain, version, step, err))
            return false;
    }
    return true;
}
