#include "check/patterns.h"

#include <assert.h>

#include "schema/pattern_review.h"

static void report_unmatched(Checker *checker, const ReviewedPattern *reviewed)
{
    const char *fix = "correct or remove it; Setup > Object Manager > Fields & Relationships has the API names";

    if (reviewed->near_field)
        fix = arena_printf(&checker->arena, "Did you mean %s.%s? If not, %s", reviewed->near_object,
                           reviewed->near_field, fix);
    check_report(checker, CHECK_FAILED, "patterns", fix, "the `%s` pattern %s matches no field of a mirrored object",
                 pattern_list_name(reviewed->list), reviewed->pattern);
}

void check_patterns(Checker *checker)
{
    PatternReview review;

    assert(checker->stage == REACHED_OBJECTS);
    pattern_review_init(&review, &checker->engine.filter, checker->engine.index);
    for (size_t i = 0; i < checker->org_facts.count; i++)
        if (checker->org_facts.objects[i].describe)
            pattern_review_meet_describe(&review, checker->org_facts.objects[i].describe);
    for (size_t i = 0; i < review.count; i++)
        if (!review.patterns[i].matched)
            report_unmatched(checker, &review.patterns[i]);
    if (review.count > 0 && review.unmatched == 0)
        check_report(checker, CHECK_OK, "patterns", NULL, "each matches a field");
    pattern_review_free(&review);
}
