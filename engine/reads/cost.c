#include "engine/reads/cost.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "salesforce/read/spec.h"
#include "salesforce/soql.h"

enum {
    ROWS_PER_QUERY_PAGE = 2000,
    ROWS_PER_BULK_PAGE = 25000,
    CALLS_PER_BULK_JOB = 16, /* making it, and asking after it for some seconds */
    QUERY_BYTES_BESIDE_FIELDS = 200,
};

/* An object's polls or audits. */
typedef struct {
    ObjectCost *object;
    Millis every;
} Periodic;

static bool is_too_wide(const EngineOptions *options, const Describe *describe)
{
    size_t bytes = QUERY_BYTES_BESIDE_FIELDS;

    for (size_t i = 0; i < describe->field_count; i++)
        if (filter_allows(&options->filter, describe->name, describe->fields[i].name, describe->fields[i].compound))
            bytes += strlen(describe->fields[i].name) + strlen("%2C");
    return bytes > SOQL_MAX_PATH_BYTES;
}

ObjectCost cost_of_object(const EngineOptions *options, const char *name, bool streamed, int64_t rows,
                          const Describe *describe)
{
    return (ObjectCost){.name = name,
                        .streamed = streamed,
                        .rows = rows,
                        .has_no_stamp = describe && !describe->stamp_field,
                        .is_filtered = row_filter_of(options->filter.where, name) != NULL,
                        .is_read_alone = describe && is_too_wide(options, describe)};
}

static double times_a_day(Millis every)
{
    return (double)DAYS(1) / (double)every;
}

static int64_t pages(int64_t rows, int64_t per_page)
{
    return rows <= 0 ? 1 : (rows - 1) / per_page + 1;
}

static int64_t calls_per_refresh(const ObjectCost *object)
{
    int64_t describe = object->streamed ? 2 : 1;
    int64_t permissions = 1;
    int64_t spot_check = object->has_no_stamp || object->rows == 0 ? 0 : 1;
    int64_t count = 1;
    int64_t read = object->rows < READ_BULK_FROM_ROWS ? pages(object->rows, ROWS_PER_QUERY_PAGE)
                                                      : CALLS_PER_BULK_JOB + pages(object->rows, ROWS_PER_BULK_PAGE);

    return describe + permissions + spot_check + (count + read) * (object->is_filtered ? 2 : 1);
}

Millis cost_interval(const EngineOptions *options, const ObjectCost *object)
{
    if (object->has_no_stamp && (object->streamed || object->rows > READ_MAX_IDS))
        return TIME_NEVER;
    if (object->every > 0)
        return object->every;
    return object->streamed ? options->audit_every : options_poll_every(options, object->name);
}

static int by_interval(const void *left, const void *right)
{
    const Periodic *a = left, *b = right;

    return (a->every > b->every) - (a->every < b->every);
}

/* The most frequent read of each call sets its pace, and the others take its free places. */
static void share_calls(Periodic *reads, size_t count)
{
    qsort(reads, count, sizeof *reads, by_interval);
    for (size_t first = 0; first < count; first += READ_MAX_GATHERED) {
        size_t end = count - first < READ_MAX_GATHERED ? count : first + READ_MAX_GATHERED;
        double queries = 0;

        for (size_t i = first; i < end; i++)
            queries += times_a_day(reads[i].every);
        for (size_t i = first; i < end; i++)
            reads[i].object->periodic_calls = times_a_day(reads[first].every) * times_a_day(reads[i].every) / queries;
    }
}

static void project_periodic(const EngineOptions *options, ObjectCost *objects, size_t count)
{
    Periodic *gathered = xcalloc(count + 1, sizeof *gathered);
    size_t gathered_count = 0;

    for (size_t i = 0; i < count; i++) {
        Millis every = cost_interval(options, &objects[i]);

        objects[i].periodic_calls = every == TIME_NEVER ? 0 : times_a_day(every);
        if (every != TIME_NEVER && !objects[i].is_read_alone)
            gathered[gathered_count++] = (Periodic){&objects[i], every};
    }
    share_calls(gathered, gathered_count);
    /* A listing starts when its read ends, so it rarely finds a call to share. */
    for (size_t i = 0; i < count; i++)
        if (objects[i].is_filtered && objects[i].periodic_calls > 0)
            objects[i].periodic_calls += times_a_day(cost_interval(options, &objects[i]));
    free(gathered);
}

int64_t cost_project(const EngineOptions *options, ObjectCost *objects, size_t count)
{
    const double almost_one = 0.999; /* so that a sum's rounding error is not taken for a call */
    bool any_streamed = false;
    double total = 0;

    project_periodic(options, objects, count);
    for (size_t i = 0; i < count; i++) {
        ObjectCost *object = &objects[i];

        object->calls =
            object->periodic_calls + (double)calls_per_refresh(object) * times_a_day(options->refresh_every);
        total += object->calls;
        any_streamed |= object->streamed;
    }
    if (any_streamed && options->event_reserve > 0)
        total += times_a_day(options_idle_interval(options));
    return (int64_t)(total + almost_one);
}

static int by_cost(const void *left, const void *right)
{
    const ObjectCost *a = left, *b = right;

    return a->calls != b->calls ? (a->calls < b->calls) - (a->calls > b->calls) : strcmp(a->name, b->name);
}

void cost_sort(ObjectCost *objects, size_t count)
{
    if (count > 0)
        qsort(objects, count, sizeof *objects, by_cost);
}
