/* A verification's reads of the org and the mirror, and its record of what was found. */
#include "verify/verifier.h"

#include <assert.h>

#include "base/log.h"
#include "engine/retry.h"

enum { MAX_RETRIES = 4 };

bool verifier_may_go_on(const Verifier *verifier, Millis pause, Err *err)
{
    const Cancel *stop = verifier->options->sink.cancel;

    if (cancel_raised(stop) || (pause > 0 && !cancel_sleep(stop, pause)))
        return err_set_fault(err, ERR_ORG, ORG_CANCELLED, "stopped on request");
    return true;
}

bool verifier_should_retry(Verifier *verifier, unsigned *failures, Err *err)
{
    bool busy = err_is(err, ERR_ORG, ORG_BUSY);
    bool passing = busy || err_is(err, ERR_ORG, ORG_PASSING) || err_is(err, ERR_ORG, ORG_UNREACHABLE);

    if (!passing || ++*failures > MAX_RETRIES)
        return false;

    Millis wait = retry_delay(busy ? RETRY_ATTENDED_BUSY : RETRY_ATTENDED, *failures, NULL, &verifier->random);
    retry_log(err, wait);
    return verifier_may_go_on(verifier, wait, err);
}

typedef struct {
    RecordVisitor visit;
    void *context;
    char *cursor;
    bool visit_failed;
    Err visit_failure;
} ResumableRead;

static bool take_page(void *context, ReadPage *page)
{
    ResumableRead *reading = context;

    reading->visit_failed = !reading->visit(reading->context, page, &reading->visit_failure);
    if (page->cursor)
        xreplace(&reading->cursor, page->cursor);
    read_page_free(page);
    return !reading->visit_failed;
}

bool verifier_read(Verifier *verifier, size_t object, StrList ids, RecordVisitor visit, void *context, Err *err)
{
    const Comparison *comparison = &verifier->comparisons[object];
    const int64_t *compared = &verifier->report->objects[object].compared;
    ReadSpec spec = {.object = comparison->projection.table->object,
                     .fields = comparison->fields,
                     .field_count = comparison->field_count,
                     .condition = row_condition_of(comparison->projection.filter->where, comparison->projection.object),
                     .ids = ids,
                     .stamp_field =
                         comparison->stamp_at == NO_COLUMN ? NULL : comparison->fields[comparison->stamp_at].name,
                     .from = TIME_NONE,
                     .until = TIME_NONE};
    ResumableRead reading = {.visit = visit, .context = context};
    char *resume_at = NULL;
    unsigned failures = 0;
    bool ok = false;

    do {
        int64_t compared_before = *compared;

        xreplace(&resume_at, reading.cursor);
        spec.cursor = resume_at;
        ok = org_read(verifier->client, &spec, take_page, &reading, err);
        if (reading.visit_failed)
            *err = reading.visit_failure;
        /* A long read may meet many faults, so long as it gets further each time. */
        if (*compared > compared_before)
            failures = 0;
    } while (!ok && verifier_should_retry(verifier, &failures, err));

    xreplace(&resume_at, NULL);
    xreplace(&reading.cursor, NULL);
    return ok;
}

Value **verifier_fetch(Verifier *verifier, size_t object, const Str *ids, size_t count, Arena *arena, Err *err)
{
    const Comparison *comparison = &verifier->comparisons[object];
    Fetch fetch = {.table = comparison->projection.table,
                   .columns = comparison->columns,
                   .column_count = comparison->column_count,
                   .ids = ids,
                   .id_count = count};

    return sink_fetch(verifier->sink, &fetch, arena, err) ? fetch.rows : NULL;
}

bool verifier_suspect(Verifier *verifier, size_t object, Str id, const Suspect *suspect, Err *err)
{
    assert(mismatch_is_failure(suspect->mismatch));
    Str note = {(const char *)suspect, sizeof *suspect};

    return id_set_put(verifier->report->found, verify_group(object, MISMATCH_NONE), id, note, err);
}

static VerifyExample example_of(Str id, const Suspect *suspect, const Table *table, Arena *arena)
{
    VerifyExample example = {.id = arena_text(arena, id), .field_count = suspect->column_count};

    for (size_t i = 0; i < example.field_count && i < VERIFY_EXAMPLE_FIELDS; i++)
        example.fields[i] = arena_strdup(arena, table->columns[suspect->columns[i]].field.name);
    return example;
}

bool verifier_conclude(Verifier *verifier, size_t object, Str id, const Suspect *suspect, Err *err)
{
    VerifyReport *report = verifier->report;
    ObjectVerdict *verdict = &report->objects[object];
    Mismatch mismatch = suspect->mismatch;

    if (mismatch == MISMATCH_NONE)
        return true;

    int64_t earlier = verdict->counts[mismatch]++;
    if (earlier < VERIFY_EXAMPLES)
        verdict->examples[mismatch][earlier] =
            example_of(id, suspect, verifier->comparisons[object].projection.table, &report->arena);

    bool vanished = mismatch == MISMATCH_EXTRA && !suspect->known_to_org;
    verdict->vanished += vanished;
    return id_set_put(report->found, verify_group(object, mismatch), id, str_of(vanished ? "vanished" : ""), err);
}
