/* Tries each condition with a read that is meant to return nothing. */
#include "check/row_filters.h"

#include <assert.h>

#include "engine/filters/unmatched.h"
#include "salesforce/objects/trial.h"
#include "salesforce/read/read.h"

static bool discard_page(void *context, ReadPage *page)
{
    (void)context;
    read_page_free(page);
    return true;
}

static void try_condition(Checker *checker, const Describe *describe, const char *condition)
{
    static const ReadField ID = {"Id", TYPE_ID};
    static const char *const NO_RECORD[] = {"000000000000000AAA"};
    ReadSpec spec = {.object = describe->name,
                     .fields = &ID,
                     .field_count = 1,
                     .condition = condition,
                     .ids = {NO_RECORD, describe->stamp_field ? 0 : 1},
                     .stamp_field = describe->stamp_field,
                     .from = org_time(checker->org),
                     .until = TIME_NONE};
    Err refusal;

    if (org_read(checker->client, &spec, discard_page, NULL, &refusal)) {
        check_report(checker, CHECK_OK, "where", NULL, "the org accepts the condition of %s", describe->name);
        return;
    }

    bool lasts = object_refusal_lasts(&refusal) || err_is(&refusal, ERR_ORG, ORG_BAD_FIELD);
    check_report(checker, lasts ? CHECK_FAILED : CHECK_WARNING, "where", refusal.hint, "the condition of %s %s: %s",
                 describe->name, lasts ? "is refused" : "could not be tried", refusal.message);
}

void check_row_filters(Checker *checker)
{
    RowFilters filters = checker->engine.filter.where;

    assert(checker->stage == REACHED_OBJECTS);
    for (size_t i = 0; i < checker->org_facts.count; i++) {
        const ObjectFacts *object = &checker->org_facts.objects[i];
        const char *condition = row_condition_of(filters, object->name);

        if (condition && object->describe)
            try_condition(checker, object->describe, condition);
    }
    for (size_t i = 0; i < filters.count; i++) {
        if (row_filter_is_unmatched(&checker->engine, &checker->org_facts, &filters.items[i])) {
            Notice notice = row_filter_notice(&filters.items[i], &checker->arena);

            check_report(checker, CHECK_WARNING, "where", notice.hint, "%s", notice.message);
        }
    }
}
