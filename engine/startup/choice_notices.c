#include "engine/startup/choice_notices.h"

#include "base/log.h"
#include "base/text/count.h"

static const char UNMATCHED[] = "objects_unmatched", LEFT_OUT[] = "object_left_out";

static Notice notice_of_unmatched(const char *setting, const char *entry, Arena *arena)
{
    return (Notice){.code = UNMATCHED,
                    .subject = arena_printf(arena, "%s %s", setting, entry),
                    .severity = SEVERITY_WARNING,
                    .message = arena_printf(arena, "%s, in `%s`, matches no object of the org", entry, setting),
                    .hint = "correct or remove it; `sfmirror objects` lists those that the user may see"};
}

Notice *choice_notices_of(const Matching *matching, Arena *arena, size_t *count)
{
    Notice *notices =
        arena_calloc(arena, matching->idle_globs.count + matching->idle_exclusions.count, sizeof *notices);

    *count = 0;
    for (size_t i = 0; i < matching->idle_globs.count; i++)
        notices[(*count)++] = notice_of_unmatched("objects", matching->idle_globs.items[i], arena);
    for (size_t i = 0; i < matching->idle_exclusions.count; i++)
        notices[(*count)++] = notice_of_unmatched("exclude_objects", matching->idle_exclusions.items[i], arena);
    return notices;
}

static void log_summary(const OrgFacts *org_facts)
{
    size_t streamed = 0;

    for (size_t i = 0; i < org_facts->count; i++)
        streamed += object_facts_is_streamed(&org_facts->objects[i]);
    log_info("%zu object%s chosen, %zu with change events", org_facts->count, plural((int64_t)org_facts->count),
             streamed);
    if (org_facts->matching.left_out > 0)
        log_info("the globs leave out %zu, and `sfmirror objects` says why", org_facts->matching.left_out);
}

void choice_notices_review(Notices *notices, const OrgFacts *org_facts, const StartupPlan *plan)
{
    Arena arena = {0};
    size_t count = 0;
    const Notice *unmatched = choice_notices_of(&org_facts->matching, &arena, &count);

    if (org_facts->matching.taken.count > 0)
        log_summary(org_facts);
    notices_clear(notices, UNMATCHED, NULL);
    notices_clear(notices, LEFT_OUT, NULL);
    for (size_t i = 0; i < count; i++)
        notices_raise(notices, unmatched[i]);
    for (size_t i = 0; i < plan->problem_count; i++) {
        const StartupProblem *problem = &plan->problems[i];

        if (problem->kind == PROBLEM_LEFT_OUT)
            notices_raise(notices, (Notice){.code = LEFT_OUT,
                                            .subject = problem->object,
                                            .severity = SEVERITY_PROBLEM,
                                            .message = problem->reason.message,
                                            .hint = problem->reason.hint});
    }
    arena_free(&arena);
}
