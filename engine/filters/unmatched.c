/* Compares the objects of `where` with those that are mirrored. */
#include "engine/filters/unmatched.h"

#include <strings.h>

#include "schema/near_name.h"

static const char NOTICE_CODE[] = "where_unmatched";

static bool is_wanted(const OrgFacts *org_facts, const char *name)
{
    for (size_t i = 0; i < org_facts->count; i++)
        if (strcasecmp(org_facts->objects[i].name, name) == 0)
            return true;
    return false;
}

bool row_filter_is_unmatched(const EngineOptions *options, const OrgFacts *org_facts, const RowFilter *filter)
{
    return options->only.count == 0 && !is_wanted(org_facts, filter->object);
}

static const char *object_meant_by(const RowFilter *filter, RowFilters filters, const OrgFacts *org_facts)
{
    Str typed = str_of(filter->object);

    for (size_t i = 0; i < org_facts->count; i++) {
        const char *name = org_facts->objects[i].name;

        if (!row_filter_of(filters, name) && name_remoteness(typed, str_of(name)) != NOT_NEAR &&
            !names_differ_in_digits_only(typed, str_of(name)))
            return name;
    }
    return NULL;
}

bool row_filters_check_names(const EngineOptions *options, const OrgFacts *org_facts, Err *err)
{
    RowFilters filters = options->filter.where;

    for (size_t i = 0; i < filters.count; i++) {
        const RowFilter *filter = &filters.items[i];
        /* An object that is named in the settings is real, even if this run reads only others. */
        bool is_known = is_wanted(org_facts, filter->object) || strlist_has(options->objects, filter->object);
        const char *meant = is_known ? NULL : object_meant_by(filter, filters, org_facts);

        if (meant) {
            (void)err_set(err, ERR_USAGE, "where names %s, which is not mirrored, so every row of %s would be stored",
                          filter->object, meant);
            return err_hint(err, "did you mean %s? If not, remove that condition, or add %s to objects", meant,
                            filter->object);
        }
    }
    return true;
}

Notice row_filter_notice(const RowFilter *filter, Arena *arena)
{
    return (Notice){.code = NOTICE_CODE,
                    .subject = filter->object,
                    .severity = SEVERITY_WARNING,
                    .message = arena_printf(arena, "where names %s, which is not mirrored", filter->object),
                    .hint = "Correct its API name, add it to objects, or remove its condition."};
}

void row_filters_review(Notices *notices, const EngineOptions *options, const OrgFacts *org_facts)
{
    RowFilters filters = options->filter.where;
    Arena arena = {0};

    if (options->only.count == 0)
        notices_clear(notices, NOTICE_CODE, NULL);
    for (size_t i = 0; i < filters.count; i++)
        if (row_filter_is_unmatched(options, org_facts, &filters.items[i]))
            notices_raise(notices, row_filter_notice(&filters.items[i], &arena));
    arena_free(&arena);
}
