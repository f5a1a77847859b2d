#include "check/next_run.h"

#include "engine/startup/planning.h"

static const char NEXT_RUN[] = "next run";

static const char *name_of_check(StartupProblemKind kind)
{
    switch (kind) {
    case PROBLEM_OTHER_ORG:
    case PROBLEM_NAME_TAKEN:
    case PROBLEM_NOT_ADOPTABLE:
    case PROBLEM_TOO_WIDE:
    case PROBLEM_NO_ROOM_TO_GROW:
        return "target";
    default:
        return NEXT_RUN;
    }
}

static void report_steps(Checker *checker, const StartupPlan *plan, StartupStepKind kind)
{
    StepWording wording = startup_step_wording(kind);
    const StartupStep **steps =
        (const StartupStep **)arena_calloc(&checker->arena, plan->step_count, sizeof(StartupStep *));
    size_t count = 0;

    for (size_t i = 0; i < plan->step_count; i++)
        if (plan->steps[i].kind == kind)
            steps[count++] = &plan->steps[i];

    size_t in_a_sentence = wording.detail_after ? 1 : count;
    for (size_t i = 0; i < count; i += in_a_sentence)
        check_report(checker, wording.weight == WEIGHT_SURPRISING ? CHECK_WARNING : CHECK_OK, NEXT_RUN, wording.fix,
                     "%s", startup_steps_sentence(steps + i, in_a_sentence, &checker->arena));
}

static void report_plan(Checker *checker, const StartupPlan *plan)
{
    size_t count_before = checker->results->count;

    for (StartupStepKind kind = 0; kind < STARTUP_STEP_KIND_COUNT; kind++)
        if (startup_step_wording(kind).weight != WEIGHT_ROUTINE)
            report_steps(checker, plan, kind);
    for (size_t i = 0; i < plan->problem_count; i++) {
        const StartupProblem *problem = &plan->problems[i];

        check_report(checker, CHECK_FAILED, name_of_check(problem->kind), problem->reason.hint, "%s",
                     problem->forecast);
    }
    if (checker->results->count == count_before)
        check_report(checker, CHECK_OK, NEXT_RUN, NULL, "has nothing to load, retire or clear");
}

/* A login is enough to tell that this is another org's mirror, which may be why the rest has failed. */
static void report_without_plan(Checker *checker)
{
    Err err = {0};

    if (checker->mirror && checker->stage >= REACHED_LOGIN &&
        !startup_check_org(&checker->engine, &checker->mirror->checkpoint, org_id(checker->org), &err))
        check_report_err(checker, name_of_check(PROBLEM_OTHER_ORG), &err, NULL);
    check_report(checker, CHECK_SKIPPED, NEXT_RUN, NULL, "needs both the target and the org's objects");
}

void check_next_run(Checker *checker)
{
    StartupPlan plan = {0};
    Err err = {0};

    if (!checker->mirror || checker->stage < REACHED_OBJECTS) {
        report_without_plan(checker);
        return;
    }
    checker->mirror->org_time = org_time(checker->org);
    if (startup_plan_for_mirror(checker->mirror, &checker->org_facts, &plan, &err))
        report_plan(checker, &plan);
    else
        check_report_err(checker, NEXT_RUN, &err, NULL);
    startup_plan_free(&plan);
}
