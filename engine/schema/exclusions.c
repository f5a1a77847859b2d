#include "engine/schema/exclusions.h"

#include <strings.h>

#include "schema/privacy/hashing.h"

#define NOTICE_UNMATCHED "pattern_unmatched"
#define NOTICE_WITHHELD "field_withheld"

static void meet_undescribed(Mirror *mirror, const char *object)
{
    StrList only = mirror->options->only;

    if (only.count > 0 && !strlist_has(only, object))
        pattern_review_meet_unseen(&mirror->patterns, object);
    else
        pattern_review_meet_object(&mirror->patterns, object);
}

void exclusions_meet_org(Mirror *mirror, const OrgFacts *org_facts)
{
    StrList named = mirror->options->objects;

    for (size_t i = 0; i < named.count; i++)
        if (pattern_is_literal(named.items[i]))
            meet_undescribed(mirror, named.items[i]);
    for (size_t i = 0; i < mirror->object_count; i++)
        meet_undescribed(mirror, object_name(mirror->objects[i]));
    for (size_t i = 0; i < org_facts->count; i++) {
        if (org_facts->objects[i].describe)
            pattern_review_meet_describe(&mirror->patterns, org_facts->objects[i].describe);
        else
            pattern_review_meet_unseen(&mirror->patterns, org_facts->objects[i].name);
    }
}

static void raise_unmatched(Mirror *mirror, const ReviewedPattern *reviewed, const char *subject, Arena *arena)
{
    Notice notice = {.code = NOTICE_UNMATCHED, .subject = subject};
    const char *suggestion =
        reviewed->near_field ? arena_printf(arena, " Did you mean %s.%s?", reviewed->near_object, reviewed->near_field)
                             : "";

    notice.message = arena_printf(arena, "The %s pattern %s matches no field %s.%s", pattern_list_name(reviewed->list),
                                  reviewed->pattern,
                                  mirror_has_org(mirror) ? "of a mirrored object" : "that apply has met", suggestion);
    notice.hint = reviewed->list == LIST_EXCLUDE || reviewed->list == LIST_HASH
                      ? "Correct it, and run once with --clear-excluded if values were stored meanwhile. A field that "
                        "is hidden from the user matches nothing too."
                      : "Correct or remove it. A field that is hidden from the user matches nothing too.";
    notices_raise(mirror->notices, notice);
}

void exclusions_report(Mirror *mirror)
{
    bool met_all_objects = mirror->options->only.count == 0;
    const PatternReview *review = &mirror->patterns;
    Arena arena = {0};
    const char **unmatched = arena_calloc(&arena, review->count + 1, sizeof *unmatched);
    size_t count = 0;

    for (size_t i = 0; i < review->count; i++) {
        const ReviewedPattern *reviewed = &review->patterns[i];
        bool may_match_elsewhere =
            reviewed->covers_unseen ||
            (!met_all_objects && !(reviewed->names_real_object && pattern_is_literal(reviewed->object_glob)));

        if (reviewed->matched)
            continue;
        unmatched[count++] = arena_printf(&arena, "%s %s", pattern_list_name(reviewed->list), reviewed->pattern);
        if (reviewed->near_field || !may_match_elsewhere)
            raise_unmatched(mirror, reviewed, unmatched[count - 1], &arena);
    }
    notices_keep_only(mirror->notices, NOTICE_UNMATCHED, (StrList){unmatched, count});
    arena_free(&arena);
}

static const ReviewedPattern *mistyped_exclusion_of(const PatternReview *review, const char *object, const Field *field)
{
    if (!filter_allows(review->filter, object, field->name, field->compound))
        return NULL;

    const ReviewedPattern *slip = pattern_review_mistyped_exclusion(review, object, field->name, field->compound);
    return slip && slip->list == LIST_HASH && hashing_covers(review->filter, object, field) ? NULL : slip;
}

/* A bracket is a wildcard that matches the same name, and so a way to say that the spelling is meant. */
static const char *fix_for(const char *pattern, Arena *arena)
{
    const char *field = strchr(pattern, '.') + 1;

    return arena_printf(
        arena,
        "Correct the pattern. If it is right, and names another field that is absent or hidden, write it as %.*s[%c]%s",
        (int)(field - pattern), pattern, field[0], field + 1);
}

bool exclusions_check_field(const PatternReview *review, const char *object, const Field *field, Err *err)
{
    const ReviewedPattern *slip = mistyped_exclusion_of(review, object, field);
    Arena arena = {0};

    if (!slip)
        return hashing_check_field(review->filter, object, field, err);

    bool means_compound = !pattern_review_mistyped_exclusion(review, object, field->name, NULL);
    const char *meant = means_compound ? field->compound : field->name;
    err_record(err, ERR_USAGE, 0, "the %s pattern %s matches no field, so %s.%s would be stored%s",
               pattern_list_name(slip->list), slip->pattern, object, meant,
               slip->list == LIST_HASH ? " in the clear" : "");
    err_record_hint(err, "Did you mean %s.%s? %s", object, meant, fix_for(slip->pattern, &arena));
    arena_free(&arena);
    return false;
}

bool exclusions_check_plan(const PatternReview *review, const char *object, const Plan *plan, Err *err)
{
    for (size_t i = 0; i < plan->count; i++)
        if (plan->steps[i].kind == STEP_ADD && !exclusions_check_field(review, object, &plan->steps[i].field, err))
            return false;
    return true;
}

static bool starts_storing(const Step *step)
{
    return step->kind == STEP_ADD || step->kind == STEP_RESTORE;
}

const ReviewedPattern *exclusions_pattern_against(const PatternReview *review, const char *object, const Plan *plan,
                                                  const Step *step)
{
    if (review->unmatched == 0 || !starts_storing(step))
        return NULL;

    const ReviewedPattern *pattern = mistyped_exclusion_of(review, object, &step->field);

    for (size_t i = 0; !pattern && i < plan->count; i++) {
        const Field *part = &plan->steps[i].field;

        if (part->compound && strcasecmp(part->compound, step->field.name) == 0 && starts_storing(&plan->steps[i]))
            pattern = mistyped_exclusion_of(review, object, part);
    }
    return pattern;
}

static void raise_withheld(Mirror *mirror, const char *object, const char *field, const ReviewedPattern *slip,
                           Arena *arena)
{
    notices_raise(
        mirror->notices,
        (Notice){.code = NOTICE_WITHHELD,
                 .object = object,
                 .subject = field,
                 .message = arena_printf(
                     arena, "%s.%s is not stored, because the %s pattern %s matches no field and may be meant for it",
                     object, field, pattern_list_name(slip->list), slip->pattern),
                 .hint = fix_for(slip->pattern, arena)});
}

void exclusions_withhold(Mirror *mirror, const char *object, Plan *plan)
{
    Arena arena = {0};
    Plan kept = {0};

    if (mirror->patterns.unmatched == 0)
        return;
    for (size_t i = 0; i < plan->count; i++) {
        const Step *step = &plan->steps[i];
        const ReviewedPattern *pattern = exclusions_pattern_against(&mirror->patterns, object, plan, step);

        if (pattern)
            raise_withheld(mirror, object, step->field.name, pattern, &arena);
        else
            plan_add(&kept, *step);
    }
    plan_free(plan);
    *plan = kept;
    arena_free(&arena);
}

void exclusions_forget_withheld(Mirror *mirror, const char *object)
{
    notices_clear(mirror->notices, NOTICE_WITHHELD, object);
}
