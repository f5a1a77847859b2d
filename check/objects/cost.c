#include "check/objects/cost.h"

#include <assert.h>

#include "base/text/count.h"
#include "engine/reads/cost.h"
#include "salesforce/objects/list.h"

enum { COSTLIEST_NAMED = 5 };

static int64_t stored_rows(const Checker *checker, const char *name)
{
    const Object *object = checker->mirror ? mirror_find(checker->mirror, name) : NULL;

    return object && object->record.loaded_at != TIME_NONE ? object->record.row_count : -1;
}

/* For each of the facts' objects: the org's estimate, or else what the mirror holds, or else -1. */
static int64_t *count_rows(Checker *checker)
{
    ObjectList list = {0};
    int64_t *rows = NULL;
    Err ignored; /* the counts only refine the projection */

    for (size_t i = 0; i < checker->org_facts.count; i++)
        object_list_add(&list, (ListedObject){.name = checker->org_facts.objects[i].name});
    object_list_index(&list);
    (void)object_list_count_rows(checker->client, &list, &checker->arena, &rows, &ignored);

    int64_t *by_facts = arena_calloc(&checker->arena, checker->org_facts.count + 1, sizeof *by_facts);
    for (size_t i = 0; i < checker->org_facts.count; i++) {
        const char *name = checker->org_facts.objects[i].name;
        int64_t counted = rows[object_list_find(&list, name) - list.objects];

        by_facts[i] = counted >= 0 ? counted : stored_rows(checker, name);
    }
    object_list_free(&list);
    return by_facts;
}

static size_t list_costs(Checker *checker, ObjectCost *costs)
{
    const int64_t *rows = count_rows(checker);
    size_t count = 0;

    for (size_t i = 0; i < checker->org_facts.count; i++) {
        const ObjectFacts *object = &checker->org_facts.objects[i];

        if (object->describe)
            costs[count++] = cost_of_object(&checker->engine, object->name, object_facts_is_streamed(object), rows[i],
                                            object->describe);
    }
    return count;
}

static void report_excess(Checker *checker, ObjectCost *costs, size_t count, int64_t usable)
{
    char calls[COUNT_TEXT_SIZE], most[COUNT_TEXT_SIZE];
    Buf costliest = {0};

    cost_sort(costs, count);
    for (size_t i = 0; i < count && i < COSTLIEST_NAMED; i++)
        check_list_add(&costliest, arena_printf(&checker->arena, "%s (%s)", costs[i].name,
                                                count_format((int64_t)(costs[i].calls + 0.5), calls)));
    check_report(checker, CHECK_WARNING, "cost",
                 "give objects longer intervals, as in `poll_every = 15m, *History=6h`, or mirror fewer; otherwise "
                 "`follow` stretches the intervals itself",
                 "a quiet day takes about %s API calls, more than the %s that `api_reserve` leaves; the costliest: %s",
                 count_format(checker->results->calls_per_day, calls), count_format(usable, most),
                 buf_text(&costliest));
    buf_free(&costliest);
}

static void report_idle_rules(Checker *checker, const ObjectCost *costs, size_t count)
{
    IntervalRules rules = checker->engine.poll_rules;

    for (const IntervalRule *rule = rules.items; rule && rule < rules.items + rules.count; rule++) {
        size_t i = 0;

        while (i < count && !glob_matches(rule->glob, costs[i].name))
            i++;
        if (i == count)
            check_report(checker, CHECK_WARNING, "poll_every", "`sfmirror objects` lists the API names",
                         "%s in `poll_every` matches no mirrored object", rule->glob);
    }
}

void check_cost(Checker *checker)
{
    assert(checker->stage == REACHED_OBJECTS);

    ObjectCost *costs = arena_calloc(&checker->arena, checker->org_facts.count + 1, sizeof *costs);
    size_t count = list_costs(checker, costs);
    int64_t allowance = org_api_allowance(checker->org).max;
    int64_t usable = allowance - (int64_t)((double)allowance * checker->engine.api_reserve);
    char calls[COUNT_TEXT_SIZE];

    if (count == 0)
        return;
    report_idle_rules(checker, costs, count);
    checker->results->calls_per_day = cost_project(&checker->engine, costs, count);
    if (allowance > 0 && checker->results->calls_per_day > usable)
        report_excess(checker, costs, count, usable);
    else
        check_report(checker, CHECK_OK, "cost", NULL, "a quiet day takes about %s API calls",
                     count_format(checker->results->calls_per_day, calls));
}
