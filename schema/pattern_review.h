/* What each include, exclude, hash and index pattern has matched among the names met so far, and what one that has
 * matched nothing may have meant. Names may be met in any order, and more than once. */
#pragma once

#include "schema/filter.h"
#include "schema/table.h"

typedef enum { LIST_INCLUDE, LIST_EXCLUDE, LIST_HASH, LIST_INDEX } PatternList;

typedef struct {
    PatternList list;
    const char *pattern;
    const char *object_glob, *field_glob; /* its halves */
    bool matched;
    bool names_real_object;  /* its first half matches an object, so no slip is looked for there */
    bool covers_unseen;      /* it covers an object whose fields are not known */
    const char *near_object; /* with near_field, the likeliest meaning; or NULL */
    const char *near_field;
    size_t remoteness;
} ReviewedPattern;

typedef struct {
    Arena arena;
    const FieldFilter *filter;
    ReviewedPattern *patterns;
    size_t count, unmatched;
} PatternReview;

/* The patterns are borrowed, and have passed pattern_check. */
void pattern_review_init(PatternReview *review, const FieldFilter *filter, StrList index);
void pattern_review_free(PatternReview *review);

/* The name of the setting. */
const char *pattern_list_name(PatternList list);

/* An object that exists. Its fields may follow. */
void pattern_review_meet_object(PatternReview *review, const char *object);
/* An object that exists, and that may have fields that will not be met. */
void pattern_review_meet_unseen(PatternReview *review, const char *object);
void pattern_review_meet_field(PatternReview *review, const char *object, const char *field, const char *compound);
void pattern_review_meet_describe(PatternReview *review, const Describe *describe);

/* Whether it is of exclude or hash, has no wildcard and has matched nothing, so that a slip in it lets values through.
 */
bool pattern_review_is_in_doubt(const ReviewedPattern *reviewed);

/* The pattern in doubt that looks like a mistyping of this field or its compound, or NULL. */
const ReviewedPattern *pattern_review_mistyped_exclusion(const PatternReview *review, const char *object,
                                                         const char *field, const char *compound);
