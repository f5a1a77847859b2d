#include "engine/startup/plan_settings.h"

/* Those whose values are stored, and that the settings now leave out. */
static StrList excluded_fields(const FieldFilter *filter, const Table *table, Arena *arena)
{
    const char **fields = (const char **)arena_calloc(arena, table->column_count, sizeof *fields);
    size_t count = 0;

    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++) {
        const Column *column = &table->columns[i];

        if (column->state != COLUMN_CLEARED &&
            !filter_allows(filter, table->object, column->field.name, column->field.compound))
            fields[count++] = column->field.name;
    }
    return (StrList){fields, count};
}

static void refuse_excluded(StartupPlan *plan, const EngineOptions *options, const StoredState *stored, Arena *arena)
{
    enum { NAMED_AT_MOST = 10 };
    Buf names = {0};
    size_t count = 0;
    Err reason;

    for (size_t i = 0; i < stored->count; i++) {
        const Table *table = stored->objects[i].record->table;
        StrList fields = excluded_fields(&options->filter, table, arena);

        for (size_t field = 0; field < fields.count; field++)
            if (count++ < NAMED_AT_MOST)
                buf_printf(&names, "%s%s.%s", count > 1 ? ", " : "", table->object, fields.items[field]);
    }
    if (count > NAMED_AT_MOST)
        buf_printf(&names, " and %zu more", count - NAMED_AT_MOST);
    if (count > 0) {
        err_record(&reason, ERR_USAGE, 0, "the mirror has stored %s, which the settings now exclude", buf_text(&names));
        err_record_hint(&reason,
                        "run once with --clear-excluded to erase the stored values, or change include or exclude");
        startup_plan_add_problem(
            plan, PROBLEM_EXCLUDED_STORED, NULL,
            arena_printf(arena, "would stop rather than clear %s, stored before and now excluded", buf_text(&names)),
            &reason);
    }
    buf_free(&names);
}

static void refuse_hard_deletes(StartupPlan *plan)
{
    Err reason;

    err_record(&reason, ERR_USAGE, 0, "the mirror keeps deleted rows (deletes = soft), and the setting is now hard");
    err_record_hint(&reason, "set deletes = soft, or run once with --allow-mass-delete to remove the flagged rows");
    startup_plan_add_problem(plan, PROBLEM_FLAGGED_ROWS, NULL,
                             "would stop rather than remove the rows that are flagged as deleted", &reason);
}

void plan_settings(StartupPlan *plan, const EngineOptions *options, const StoredState *stored)
{
    bool ends_soft_deletes = stored->had_soft_deletes && !options->soft_deletes;
    Arena arena = {0};

    if (!options->clear_excluded)
        refuse_excluded(plan, options, stored, &arena);
    if (ends_soft_deletes && !options->allow_mass_delete)
        refuse_hard_deletes(plan);
    for (size_t i = 0; i < stored->count; i++) {
        const Table *table = stored->objects[i].record->table;
        StrList fields = options->clear_excluded ? excluded_fields(&options->filter, table, &arena) : (StrList){0};

        if (stored->objects[i].contents == STORED_NOTHING)
            continue;
        if (fields.count > 0)
            startup_plan_add_step(
                plan, (StartupStep){.kind = STARTUP_CLEAR_EXCLUDED, .object = table->object, .fields = fields});
        if (ends_soft_deletes && options->allow_mass_delete)
            startup_plan_add_step(plan, (StartupStep){.kind = STARTUP_REMOVE_FLAGGED, .object = table->object});
    }
    startup_plan_add_step(plan, (StartupStep){.kind = STARTUP_SAVE_SETTINGS});
    arena_free(&arena);
}
