#include "engine/history/plan.h"

#include "engine/history/versions_table.h"

static StartupStepKind step_for_wanted(const StoredObject *stored, const EngineOptions *options)
{
    /* What another tool left may be out of date and lack fields, so it is no state that the record had. */
    if (stored->damage || stored_object_is_adopted(stored, options))
        return STARTUP_REVIEW_HISTORY;
    if (!stored->history.is_on)
        return STARTUP_START_HISTORY;
    return stored->versions_damage ? STARTUP_REMAKE_VERSIONS : STARTUP_RESUME_HISTORY;
}

void plan_history(StartupPlan *plan, const EngineOptions *options, const StoredObject *stored)
{
    const Table *table = stored->record->table;
    Err reason;

    if (!history_is_wanted(options, &stored->history, table->object)) {
        if (stored->history.is_on)
            startup_plan_add_step(plan, (StartupStep){.kind = STARTUP_STOP_HISTORY, .object = table->object});
        return;
    }
    if (!versions_table_check(&stored->history, table->object,
                              versions_table_name(&stored->history, table, &plan->arena), &stored->versions_facts,
                              &reason))
        startup_plan_add_problem(plan, PROBLEM_NAME_TAKEN, table->object, NULL, &reason);
    startup_plan_add_step(plan, (StartupStep){.kind = step_for_wanted(stored, options),
                                              .object = table->object,
                                              .detail = stored->versions_damage});
}
