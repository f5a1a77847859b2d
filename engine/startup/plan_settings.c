#include "engine/startup/plan_settings.h"

#include "schema/privacy/hashing.h"

/* Why the settings no longer allow a column's stored values. */
typedef enum { CAUSE_EXCLUDED, CAUSE_HASHED, CAUSE_OTHER_KEY, CAUSE_NO_KEY, CAUSE_COUNT } Cause;

static const struct {
    const char *state, *forecast, *other_fix;
    StartupStepKind step;
} CAUSES[CAUSE_COUNT] = {
    [CAUSE_EXCLUDED] = {", which the settings now exclude", "stored before and now excluded",
                        "change include or exclude", STARTUP_CLEAR_EXCLUDED},
    [CAUSE_HASHED] = {" in the clear, which the settings now hash", "stored before and now hashed", "change hash",
                      STARTUP_CLEAR_TO_HASH},
    [CAUSE_OTHER_KEY] = {" hashed with another hash_key", "hashed with another hash_key", "set the key that it had",
                         STARTUP_CLEAR_TO_HASH},
    /* A run that was merely not given its settings would store the values in the clear, which cannot be taken back. */
    [CAUSE_NO_KEY] = {" hashed, and a run with no hash_key would store the clear values",
                      "hashed with a hash_key that is not set", "set hash and hash_key as they were",
                      STARTUP_CLEAR_TO_HASH},
};

static bool is_disallowed(const FieldFilter *filter, const Table *table, const Column *column, Cause cause)
{
    if (!filter_allows(filter, table->object, column->field.name, column->field.compound))
        return cause == CAUSE_EXCLUDED;

    HashingChange change = hashing_change_of(filter, table->object, column);
    return (cause == CAUSE_HASHED && change == HASHING_IS_NEW) ||
           (cause == CAUSE_OTHER_KEY && change == HASHING_HAS_OTHER_KEY) ||
           (cause == CAUSE_NO_KEY && change == HASHING_HAS_ENDED && filter->hash_key.bytes.len == 0);
}

static StrList disallowed_fields(const FieldFilter *filter, const Table *table, Cause cause, Arena *arena)
{
    const char **fields = (const char **)arena_calloc(arena, table->column_count, sizeof *fields);
    size_t count = 0;

    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++) {
        const Column *column = &table->columns[i];

        if (column->state != COLUMN_CLEARED && is_disallowed(filter, table, column, cause))
            fields[count++] = column->field.name;
    }
    return (StrList){fields, count};
}

static void refuse_disallowed(StartupPlan *plan, const EngineOptions *options, const StoredState *stored, Cause cause,
                              Arena *arena)
{
    enum { NAMED_AT_MOST = 10 };
    Buf names = {0};
    size_t count = 0;
    Err reason;

    for (size_t i = 0; i < stored->count; i++) {
        const Table *table = stored->objects[i].record->table;
        StrList fields = disallowed_fields(&options->filter, table, cause, arena);

        for (size_t field = 0; field < fields.count; field++)
            if (count++ < NAMED_AT_MOST)
                buf_printf(&names, "%s%s.%s", count > 1 ? ", " : "", table->object, fields.items[field]);
    }
    if (count > NAMED_AT_MOST)
        buf_printf(&names, " and %zu more", count - NAMED_AT_MOST);
    if (count > 0) {
        err_record(&reason, ERR_USAGE, 0, "the mirror has stored %s%s", buf_text(&names), CAUSES[cause].state);
        err_record_hint(&reason, "run once with --clear-excluded to erase the stored values, or %s",
                        CAUSES[cause].other_fix);
        startup_plan_add_problem(
            plan, PROBLEM_EXCLUDED_STORED, NULL,
            arena_printf(arena, "would stop rather than clear %s, %s", buf_text(&names), CAUSES[cause].forecast),
            &reason);
    }
    buf_free(&names);
}

static void plan_clearing(StartupPlan *plan, const FieldFilter *filter, const Table *table, Arena *arena)
{
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        StrList fields = disallowed_fields(filter, table, cause, arena);

        if (fields.count > 0)
            startup_plan_add_step(plan,
                                  (StartupStep){.kind = CAUSES[cause].step, .object = table->object, .fields = fields});
    }
}

static void refuse_hashed_ids(StartupPlan *plan, const FieldFilter *filter, const Table *table)
{
    Err reason;

    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++)
        if (!hashing_check_field(filter, table->object, &table->columns[i].field, &reason))
            startup_plan_add_problem(plan, PROBLEM_CANNOT_HASH, table->object, NULL, &reason);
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
    Err reason;

    /* The page runs with settings that are not whole yet. */
    if (!hashing_check_has_key(&options->filter, &reason))
        startup_plan_add_problem(plan, PROBLEM_CANNOT_HASH, NULL, NULL, &reason);
    for (Cause cause = 0; !options->clear_excluded && cause < CAUSE_COUNT; cause++)
        refuse_disallowed(plan, options, stored, cause, &arena);
    if (ends_soft_deletes && !options->allow_mass_delete)
        refuse_hard_deletes(plan);
    for (size_t i = 0; i < stored->count; i++) {
        const Table *table = stored->objects[i].record->table;

        if (stored->objects[i].contents == STORED_NOTHING)
            continue;
        refuse_hashed_ids(plan, &options->filter, table);
        if (options->clear_excluded)
            plan_clearing(plan, &options->filter, table, &arena);
        if (ends_soft_deletes && options->allow_mass_delete)
            startup_plan_add_step(plan, (StartupStep){.kind = STARTUP_REMOVE_FLAGGED, .object = table->object});
    }
    startup_plan_add_step(plan, (StartupStep){.kind = STARTUP_SAVE_SETTINGS});
    arena_free(&arena);
}
