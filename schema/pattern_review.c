/* Keeps, for each pattern, only whether it has matched and its nearest name, so that a large org costs no memory. */
#include "schema/pattern_review.h"

#include "schema/near_name.h"

static void add_list(PatternReview *review, PatternList list, StrList patterns)
{
    for (size_t i = 0; i < patterns.count; i++) {
        Str field = str_of(patterns.items[i]);
        Str object = field;

        str_split(&field, '.', &object);
        review->patterns[review->count++] = (ReviewedPattern){.list = list,
                                                              .pattern = patterns.items[i],
                                                              .object_glob = arena_text(&review->arena, object),
                                                              .field_glob = arena_text(&review->arena, field),
                                                              .remoteness = NOT_NEAR};
    }
}

void pattern_review_init(PatternReview *review, const FieldFilter *filter, StrList index)
{
    *review =
        (PatternReview){.filter = filter,
                        .unmatched = filter->include.count + filter->exclude.count + filter->hash.count + index.count};
    review->patterns = arena_calloc(&review->arena, review->unmatched + 1, sizeof *review->patterns);
    add_list(review, LIST_INCLUDE, filter->include);
    add_list(review, LIST_EXCLUDE, filter->exclude);
    add_list(review, LIST_HASH, filter->hash);
    add_list(review, LIST_INDEX, index);
}

void pattern_review_free(PatternReview *review)
{
    arena_free(&review->arena);
}

const char *pattern_list_name(PatternList list)
{
    static const char *const names[] = {
        [LIST_INCLUDE] = "include", [LIST_EXCLUDE] = "exclude", [LIST_HASH] = "hash", [LIST_INDEX] = "index"};

    return names[list];
}

static size_t half_remoteness(const char *glob, const char *name)
{
    Str typed = str_of(glob);

    if (!name)
        return NOT_NEAR;
    if (glob_matches(glob, name))
        return 0;
    str_take(&typed, '*');
    typed.len -= str_ends_with(typed, "*");
    return name_remoteness(typed, str_of(name));
}

static size_t remoteness_of(const ReviewedPattern *reviewed, const char *object, const char *field)
{
    size_t of_object = half_remoteness(reviewed->object_glob, object);

    if (of_object == NOT_NEAR || (of_object > 0 && reviewed->names_real_object))
        return NOT_NEAR;

    size_t of_field = half_remoteness(reviewed->field_glob, field);
    return of_field == NOT_NEAR ? NOT_NEAR : of_object + of_field;
}

static void consider(PatternReview *review, ReviewedPattern *reviewed, const char *object, const char *field)
{
    size_t remoteness = remoteness_of(reviewed, object, field);

    if (remoteness == 0 || remoteness >= reviewed->remoteness)
        return;
    reviewed->remoteness = remoteness;
    reviewed->near_object = arena_strdup(&review->arena, object);
    reviewed->near_field = arena_strdup(&review->arena, field);
}

static void meet_name(PatternReview *review, ReviewedPattern *reviewed, const char *object, const char *field,
                      const char *compound)
{
    bool needs_column = reviewed->list == LIST_INDEX && field[0] != '_' && describe_is_mirrored_name(field);

    if (reviewed->matched || (needs_column && !filter_allows(review->filter, object, field, compound)))
        return;
    if (pattern_matches(reviewed->pattern, object, field, compound)) {
        reviewed->matched = true;
        review->unmatched--;
        return;
    }
    consider(review, reviewed, object, field);
    consider(review, reviewed, object, compound);
}

void pattern_review_meet_field(PatternReview *review, const char *object, const char *field, const char *compound)
{
    for (size_t i = 0; i < review->count; i++)
        meet_name(review, &review->patterns[i], object, field, compound);
}

/* Every table has these. An index may be on any of them; include and exclude know only the org's two. */
static void meet_fixed_columns(PatternReview *review, ReviewedPattern *reviewed, const char *object)
{
    Table *table = table_new(object);
    size_t count = reviewed->list == LIST_INDEX ? FIRST_FIELD_COLUMN : COLUMN_IS_DELETED + 1;

    for (size_t i = 0; i < count; i++)
        meet_name(review, reviewed, object, table->columns[i].name, NULL);
    table_free(table);
}

void pattern_review_meet_object(PatternReview *review, const char *object)
{
    for (size_t i = 0; i < review->count; i++) {
        ReviewedPattern *reviewed = &review->patterns[i];

        if (reviewed->matched || !glob_matches(reviewed->object_glob, object))
            continue;
        if (!reviewed->names_real_object) {
            reviewed->near_object = reviewed->near_field = NULL;
            reviewed->remoteness = NOT_NEAR;
        }
        reviewed->names_real_object = true;
        meet_fixed_columns(review, reviewed, object);
    }
}

void pattern_review_meet_unseen(PatternReview *review, const char *object)
{
    pattern_review_meet_object(review, object);
    for (size_t i = 0; i < review->count; i++)
        review->patterns[i].covers_unseen |= glob_matches(review->patterns[i].object_glob, object);
}

void pattern_review_meet_describe(PatternReview *review, const Describe *describe)
{
    pattern_review_meet_object(review, describe->name);
    for (size_t i = 0; review->unmatched > 0 && i < describe->field_count; i++)
        pattern_review_meet_field(review, describe->name, describe->fields[i].name, describe->fields[i].compound);
}

/* A name that is further off than another is not what was meant. */
static bool may_mean(const ReviewedPattern *reviewed, const char *object, const char *field)
{
    size_t remoteness = remoteness_of(reviewed, object, field);

    return remoteness != NOT_NEAR && remoteness <= reviewed->remoteness &&
           !names_differ_in_digits_only(str_of(reviewed->field_glob), str_of(field));
}

bool pattern_review_is_in_doubt(const ReviewedPattern *reviewed)
{
    return (reviewed->list == LIST_EXCLUDE || reviewed->list == LIST_HASH) && !reviewed->matched &&
           pattern_is_literal(reviewed->pattern);
}

const ReviewedPattern *pattern_review_mistyped_exclusion(const PatternReview *review, const char *object,
                                                         const char *field, const char *compound)
{
    for (size_t i = 0; i < review->count; i++) {
        const ReviewedPattern *reviewed = &review->patterns[i];

        if (pattern_review_is_in_doubt(reviewed) &&
            (may_mean(reviewed, object, field) || may_mean(reviewed, object, compound)))
            return reviewed;
    }
    return NULL;
}
