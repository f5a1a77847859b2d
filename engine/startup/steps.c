#include "engine/startup/steps.h"

#include <assert.h>
#include <stdlib.h>

#include "base/text/name_list.h"

static const StepWording WORDINGS[STARTUP_STEP_KIND_COUNT] = {
    [STARTUP_AWAIT_OBJECTS] = {WEIGHT_ROUTINE, "would wait for events to name the objects", "", NULL, NULL},
    [STARTUP_MOVE_TO_ORG] = {WEIGHT_SURPRISING, "would reload the mirror in place", "", NULL, ": it was of org "},
    [STARTUP_SAVE_SETTINGS] = {WEIGHT_ROUTINE, "would store the settings", "", NULL, NULL},
    [STARTUP_CLEAR_POSITION] = {WEIGHT_NOTABLE, "would clear the replay id and catch up",
                                ", as the transport or channel has changed", NULL, NULL},
    [STARTUP_EXPIRE_POSITION] = {WEIGHT_NOTABLE, "would clear the replay id and catch up", ", as it has expired", NULL,
                                 NULL},
    [STARTUP_SAVE_CHANNEL] = {WEIGHT_ROUTINE, "would store the channel and the transport", "", NULL, NULL},
    [STARTUP_CLEAR_EXCLUDED] = {WEIGHT_SURPRISING, "would clear ", ", stored before and now excluded", NULL, NULL},
    [STARTUP_CLEAR_TO_HASH] = {WEIGHT_SURPRISING, "would clear ", ", to be stored as hash and hash_key now ask", NULL,
                               NULL},
    [STARTUP_REMOVE_FLAGGED] = {WEIGHT_SURPRISING, "would remove the rows of ", " that are flagged as deleted", NULL,
                                NULL},
    [STARTUP_RETIRE] = {WEIGHT_SURPRISING, "would retire ", ", keeping the table as it is",
                        "to go on mirroring it, list it in `objects`", NULL},
    [STARTUP_REMAKE_TABLE] = {WEIGHT_ROUTINE, "would mend the table of ", "", NULL, ", which "},
    [STARTUP_SAVE_IDENTITY] = {WEIGHT_ROUTINE, "would accept the restored table of ", "", NULL, NULL},
    [STARTUP_SKIP] = {WEIGHT_SURPRISING, "would go on without ", ", which the org refuses", NULL, NULL},
    [STARTUP_CREATE_TABLE] = {WEIGHT_ROUTINE, "would create the table of ", "", NULL, NULL},
    [STARTUP_ADOPT_TABLE] = {WEIGHT_NOTABLE, "would adopt the table of ", "", NULL, NULL},
    [STARTUP_CLEAR_ADOPTED] = {WEIGHT_SURPRISING, "would clear ", ", which the old tool stored", NULL, NULL},
    [STARTUP_START_HISTORY] = {WEIGHT_NOTABLE, "would start to keep the history of ", "", NULL, NULL},
    [STARTUP_RESUME_HISTORY] = {WEIGHT_NOTABLE, "would go on keeping the history of ", "", NULL, NULL},
    [STARTUP_REMAKE_VERSIONS] = {WEIGHT_SURPRISING, "would start the history of ", " again", NULL,
                                 ": its versions table "},
    [STARTUP_REVIEW_HISTORY] = {WEIGHT_ROUTINE, "would compare the rows of ", " with their versions", NULL, NULL},
    [STARTUP_STOP_HISTORY] = {WEIGHT_SURPRISING, "would stop keeping the history of ",
                              ", and leave its versions as they are", "to go on keeping it, list it in `history`",
                              NULL},
    [STARTUP_STREAM] = {WEIGHT_ROUTINE, "would stream ", "", NULL, NULL},
    [STARTUP_POLL] = {WEIGHT_ROUTINE, "would poll ", "", NULL, NULL},
    [STARTUP_LOAD] = {WEIGHT_NOTABLE, "would load ", "", NULL, NULL},
    [STARTUP_REFILTER] = {WEIGHT_SURPRISING, "would load ",
                          " again, and remove the rows that no longer match: the condition in `where` has changed",
                          NULL, NULL},
    [STARTUP_RELOAD] = {WEIGHT_SURPRISING, "would load ", " again", NULL, ": the table "},
    [STARTUP_RESUME_LOAD] = {WEIGHT_NOTABLE, "would load ", ", as an earlier run set out to", NULL, NULL},
    [STARTUP_CATCH_UP] = {WEIGHT_ROUTINE, "would read the changes to ", "", NULL, NULL},
    [STARTUP_RETRY_DESCRIBE] = {WEIGHT_SURPRISING, "would keep asking for ", ", which the org refuses", NULL, NULL},
    [STARTUP_EVOLVE] = {WEIGHT_ROUTINE, "would fit the columns of ", " to the org's fields", NULL, NULL},
    [STARTUP_LOAD_FIELDS] = {WEIGHT_NOTABLE, "would load the fields ", "", NULL, NULL},
    [STARTUP_RETIRE_FIELDS] = {WEIGHT_SURPRISING, "would retire the fields ", ", which the user no longer sees",
                               "unless they were deleted, give the user Read on them in Setup > Permission Sets > "
                               "Object Settings",
                               NULL},
    [STARTUP_KEEP_JOINED] = {WEIGHT_SURPRISING, "would keep the stored values of ", ", which hold an excluded part",
                             "run once with --clear-excluded to clear them", NULL},
};

void startup_plan_add_step(StartupPlan *plan, StartupStep step)
{
    const char **fields = (const char **)arena_calloc(&plan->arena, step.fields.count, sizeof *fields);

    assert(step.object || step.fields.count == 0);
    assert(step.detail || !startup_step_wording(step.kind).detail_after);
    for (size_t i = 0; i < step.fields.count; i++)
        fields[i] = arena_strdup(&plan->arena, step.fields.items[i]);
    step.fields.items = fields;
    step.object = arena_strdup(&plan->arena, step.object);
    step.detail = arena_strdup(&plan->arena, step.detail);
    plan->steps = xgrow(plan->steps, &plan->step_capacity, plan->step_count + 1, sizeof step);
    plan->steps[plan->step_count++] = step;
}

void startup_plan_add_problem(StartupPlan *plan, StartupProblemKind kind, const char *object, const char *forecast,
                              const Err *reason)
{
    assert(reason->kind != ERR_NONE);
    plan->problems = xgrow(plan->problems, &plan->problem_capacity, plan->problem_count + 1, sizeof *plan->problems);
    plan->problems[plan->problem_count++] =
        (StartupProblem){.kind = kind,
                         .object = arena_strdup(&plan->arena, object),
                         .forecast = arena_strdup(&plan->arena, forecast ? forecast : reason->message),
                         .reason = *reason};
}

void startup_plan_free(StartupPlan *plan)
{
    free(plan->steps);
    free(plan->problems);
    arena_free(&plan->arena);
    *plan = (StartupPlan){0};
}

bool startup_plan_permits_run(const StartupPlan *plan, Err *err)
{
    for (size_t i = 0; i < plan->problem_count; i++) {
        if (plan->problems[i].kind != PROBLEM_NO_ROOM_TO_GROW && plan->problems[i].kind != PROBLEM_LEFT_OUT) {
            *err = plan->problems[i].reason;
            return false;
        }
    }
    return true;
}

StepWording startup_step_wording(StartupStepKind kind)
{
    assert(kind < STARTUP_STEP_KIND_COUNT && WORDINGS[kind].before);
    return WORDINGS[kind];
}

static void add_subjects(Buf *list, const StartupStep *step)
{
    for (size_t i = 0; i < step->fields.count; i++)
        buf_printf(list, "%s%s.%s", list->len > 0 ? ", " : "", step->object, step->fields.items[i]);
    if (step->object && step->fields.count == 0)
        buf_printf(list, "%s%s", list->len > 0 ? ", " : "", step->object);
}

static void add_brief_objects(Buf *list, const StartupStep *const *steps, size_t count)
{
    NameList names = {0};

    for (size_t i = 0; i < count; i++)
        name_list_add(&names, steps[i]->object);
    buf_add_text(list, name_list_text(&names));
    name_list_free(&names);
}

const char *startup_steps_sentence(const StartupStep *const *steps, size_t count, Arena *arena)
{
    assert(count > 0);

    StepWording wording = startup_step_wording(steps[0]->kind);
    Buf subjects = {0};

    assert(count == 1 || !wording.detail_after);
    assert(steps[count - 1]->kind == steps[0]->kind);
    if (wording.weight != WEIGHT_SURPRISING && steps[0]->object && steps[0]->fields.count == 0)
        add_brief_objects(&subjects, steps, count);
    else
        for (size_t i = 0; i < count; i++)
            add_subjects(&subjects, steps[i]);

    const char *sentence = arena_printf(arena, "%s%s%s", wording.before, buf_text(&subjects), wording.after);
    buf_free(&subjects);
    return wording.detail_after ? arena_printf(arena, "%s%s%s", sentence, wording.detail_after, steps[0]->detail)
                                : sentence;
}
