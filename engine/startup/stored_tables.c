/* Changed settings, and damaged tables. */
#include "engine/startup/stored_tables.h"

#include "base/log.h"
#include "engine/reads/tasks.h"
#include "schema/joined.h"
#include "state/rejected.h"
#include "state/rows.h"

#define NOTICE_PART_STORED "excluded_part_stored"

static bool holds_excluded_values(const Mirror *mirror, const Table *table, const Column *column)
{
    return !column->cleared &&
           !filter_allows(&mirror->options->filter, table->object, column->field.name, column->field.compound);
}

static bool check_excluded(const Mirror *mirror, Err *err)
{
    enum { NAMED_AT_MOST = 10 };
    Buf names = {0};
    size_t count = 0;

    for (size_t i = 0; i < mirror->object_count; i++) {
        const Table *table = mirror->objects[i]->record.table;

        for (size_t column = FIRST_FIELD_COLUMN; column < table->column_count; column++)
            if (holds_excluded_values(mirror, table, &table->columns[column]) && count++ < NAMED_AT_MOST)
                buf_printf(&names, "%s%s.%s", count > 1 ? ", " : "", table->object, table->columns[column].field.name);
    }
    if (count > NAMED_AT_MOST)
        buf_printf(&names, " and %zu more", count - NAMED_AT_MOST);
    if (count > 0) {
        err_record(err, ERR_USAGE, 0, "the mirror has stored %s, which the settings now exclude", buf_text(&names));
        err_record_hint(err, "run once with --clear-excluded to erase the stored values, or change include or exclude");
    }
    buf_free(&names);
    return count == 0;
}

static bool had_soft_deletes(Mirror *mirror, bool *soft, Err *err)
{
    Arena arena = {0};
    WriterRecord writer;
    bool ok = writer_load(mirror->sink, &arena, &writer, err);

    *soft = text_equal(writer.deletes, "soft");
    arena_free(&arena);
    return ok;
}

bool stored_tables_check_settings(Mirror *mirror, Err *err)
{
    const EngineOptions *options = mirror->options;
    bool was_soft = false;

    if ((!options->clear_excluded && !check_excluded(mirror, err)) || !had_soft_deletes(mirror, &was_soft, err))
        return false;
    if (!was_soft || options->soft_deletes || options->allow_mass_delete)
        return true;
    err_record(err, ERR_USAGE, 0, "the mirror keeps deleted rows (deletes = soft), and the setting is now hard");
    return err_hint(err, "set deletes = soft, or run once with --allow-mass-delete to remove the flagged rows");
}

static bool clear_column(Mirror *mirror, Object *object, Column *column, const TableFacts *facts, Arena *arena,
                         Err *err)
{
    const Table *table = object->record.table;
    bool was_retired = column->state == COLUMN_RETIRED;

    for (int copy = 0; copy <= column->old_copies; copy++) {
        const char *name = copy == 0 ? column->name : name_of_old_column(column->name, copy, arena);

        if (strlist_has(facts->columns, name) && !rows_clear_column(mirror->sink, table, name, err))
            return false;
    }
    log_info("cleared %s.%s, which is excluded", table->object, column->field.name);
    column->state = COLUMN_RETIRED;
    column->cleared = true;
    return was_retired || schema_change_add(mirror->sink, table->object, column->field.name, "retired",
                                            object->record.schema_id, NULL, err);
}

static bool apply_to_table(Mirror *mirror, Object *object, bool remove_flagged, Arena *arena, Err *err)
{
    Table *table = object->record.table;
    TableFacts facts = {0};
    int64_t removed = 0;
    bool cleared_any = false;

    if (!sink_inspect(mirror->sink, table->name, NULL, arena, &facts, err))
        return false;
    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++) {
        if (!holds_excluded_values(mirror, table, &table->columns[i]))
            continue;
        if (!clear_column(mirror, object, &table->columns[i], &facts, arena, err))
            return false;
        cleared_any = true;
    }
    if (cleared_any &&
        !(columns_save(mirror->sink, table, err) && rejections_hide_payloads(mirror->sink, table->object, err)))
        return false;
    if (!remove_flagged || !facts.exists)
        return true;
    if (!rows_remove_flagged(mirror->sink, table, &removed, err))
        return false;
    log_info("removed %lld deleted rows of %s", (long long)removed, table->object);
    object->record.row_count -= removed;
    return true;
}

static bool clear_joined_text(Mirror *mirror, Object *object, Column *column, Arena *arena, Err *err)
{
    Table *table = object->record.table;
    TableFacts facts = {0};

    return mirror_begin(mirror, err) && sink_inspect(mirror->sink, table->name, NULL, arena, &facts, err) &&
           clear_column(mirror, object, column, &facts, arena, err) && columns_save(mirror->sink, table, err) &&
           rejections_hide_payloads(mirror->sink, table->object, err);
}

static bool retire_joined_text(Mirror *mirror, Object *object, Column *column, const char *part, Arena *arena, Err *err)
{
    Table *table = object->record.table;
    const char *field = column->field.name;

    notices_raise(
        mirror->notices,
        (Notice){.code = NOTICE_PART_STORED,
                 .object = table->object,
                 .subject = field,
                 .message = arena_printf(
                     arena, "%s.%s holds %s, which is excluded. It is no longer updated, but its stored values remain",
                     table->object, field, part),
                 .hint = "Run once with --clear-excluded to erase them."});
    if (column->state == COLUMN_RETIRED)
        return true;
    column->state = COLUMN_RETIRED;
    return mirror_begin(mirror, err) && columns_save(mirror->sink, table, err) &&
           schema_change_add(mirror->sink, table->object, field, "retired", object->record.schema_id, NULL, err);
}

bool stored_tables_review_joined_texts(Mirror *mirror, Object *object, const Describe *describe, Err *err)
{
    const FieldFilter *filter = &mirror->options->filter;
    Table *table = object->record.table;
    Arena arena = {0};
    bool ok = true;

    notices_clear(mirror->notices, NOTICE_PART_STORED, table->object);
    for (size_t i = FIRST_FIELD_COLUMN; ok && i < table->column_count; i++) {
        Column *column = &table->columns[i];
        const char *part = describe ? joined_excluded_part(filter, describe, column->field.name)
                                    : joined_excluded_part_of_table(filter, table, column->field.name);

        if (part && !column->cleared)
            ok = mirror->options->clear_excluded ? clear_joined_text(mirror, object, column, &arena, err)
                                                 : retire_joined_text(mirror, object, column, part, &arena, err);
    }
    arena_free(&arena);
    return ok;
}

/* The objects that no describe will come for. */
static bool review_undescribed(Mirror *mirror, Err *err)
{
    for (size_t i = 0; i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];
        bool is_undescribed = !mirror_has_org(mirror) || object->record.state == OBJECT_RETIRED;

        if (is_undescribed && !stored_tables_review_joined_texts(mirror, object, NULL, err))
            return false;
    }
    return true;
}

bool stored_tables_apply_settings(Mirror *mirror, Err *err)
{
    const EngineOptions *options = mirror->options;
    Arena arena = {0};
    bool was_soft = false;
    bool ok = mirror_begin(mirror, err) && had_soft_deletes(mirror, &was_soft, err);
    bool remove_flagged = was_soft && !options->soft_deletes;

    for (size_t i = 0; ok && (remove_flagged || options->clear_excluded) && i < mirror->object_count; i++)
        ok = !object_has_table(mirror->objects[i]) ||
             apply_to_table(mirror, mirror->objects[i], remove_flagged, &arena, err);
    arena_free(&arena);
    return ok && review_undescribed(mirror, err) &&
           writer_save_deletes(mirror->sink, options->soft_deletes ? "soft" : "hard", err);
}

/* A few rows may have arrived since it was emptied, so "has any row" is not enough. */
static bool looks_emptied(Mirror *mirror, const Object *object, bool *emptied, Err *err)
{
    enum { SAMPLE = 1000 };
    int64_t expected = object->record.row_count < SAMPLE ? object->record.row_count : SAMPLE;
    int64_t found = 0;
    bool ok = expected <= 0 || rows_count_up_to(mirror->sink, object->record.table, expected, &found, err);

    *emptied = 2 * found < expected;
    return ok;
}

/* *damage completes "the table ...", or is NULL. */
static bool find_damage(Mirror *mirror, const Object *object, Arena *arena, TableFacts *facts, const char **damage,
                        Err *err)
{
    const Table *table = object->record.table;
    bool emptied = false;

    *damage = NULL;
    if (!sink_inspect(mirror->sink, table->name, object->record.table_identity, arena, facts, err))
        return false;
    if (!facts->exists || facts->replaced)
        *damage = facts->exists ? "was replaced" : "was dropped";
    for (size_t i = 0; !*damage && i < table->column_count; i++)
        if (table->columns[i].state != COLUMN_RETIRED && !strlist_has(facts->columns, table->columns[i].name))
            *damage = arena_printf(arena, "has lost its column \"%s\"", table->columns[i].name);
    if (!*damage && !looks_emptied(mirror, object, &emptied, err))
        return false;
    if (emptied)
        *damage = "was emptied";
    return true;
}

bool stored_tables_check_table(Mirror *mirror, const Object *object, Err *err)
{
    Arena arena = {0};
    TableFacts facts = {0};
    const char *damage = NULL;
    bool ok = find_damage(mirror, object, &arena, &facts, &damage, err);

    if (ok && damage)
        ok = err_set_fault(err, ERR_TARGET, SINK_CHANGED, "the table \"%s\" %s", object->record.table->name, damage);
    arena_free(&arena);
    return ok;
}

static bool remake_table(Mirror *mirror, Object *object, Arena *arena, TableFacts *facts, Err *err)
{
    const Table *table = object->record.table;
    int64_t live = 0;

    object->ddl.upkeep |= UPKEEP_COMMENTS;
    object_distrust_events(mirror, object);
    return mirror_begin(mirror, err) &&
           sink_evolve(mirror->sink, &(Ddl){.kind = DDL_ENSURE_TABLE, .table = table}, err) &&
           sink_inspect(mirror->sink, table->name, NULL, arena, facts, err) &&
           rows_count(mirror->sink, table, &object->record.row_count, &live, err) &&
           tasks_forget_load(mirror, object, err);
}

bool stored_tables_mend_table(Mirror *mirror, Object *object, Err *err)
{
    Arena arena = {0};
    TableFacts facts = {0};
    const char *damage = NULL;
    bool ok = find_damage(mirror, object, &arena, &facts, &damage, err);

    if (ok && damage) {
        log_warn("the table \"%s\" %s, so %s must be loaded again", object->record.table->name, damage,
                 object_name(object));
        ok = remake_table(mirror, object, &arena, &facts, err);
    }
    if (ok && !text_equal(object->record.table_identity, facts.identity))
        xreplace(&object->record.table_identity, facts.identity);
    arena_free(&arena);
    return ok;
}
