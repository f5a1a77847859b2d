/* Judges the outcome of `verify`, and builds its document. */
#include "verify/result.h"

#include <assert.h>

bool verdict_is_good(const ObjectVerdict *verdict)
{
    return !verdict->problem && verdict_wrong_rows(verdict) == 0;
}

size_t verify_bad_objects(const VerifyReport *report)
{
    size_t count = 0;
    for (size_t i = 0; i < report->count; i++)
        count += !verdict_is_good(&report->objects[i]);
    return count;
}

bool verify_result_is_good(const VerifyResult *result)
{
    if (!result->repairing)
        return verify_bad_objects(&result->report) == 0;
    return result->repair.withheld == 0 && result->repair.rejected == 0 && result->repair.unmended == 0;
}

size_t verdict_example_count(const ObjectVerdict *verdict, Mismatch mismatch)
{
    assert(mismatch < MISMATCH_COUNT);
    return verdict->counts[mismatch] < VERIFY_EXAMPLES ? (size_t)verdict->counts[mismatch] : VERIFY_EXAMPLES;
}

StrList verify_example_fields(const VerifyExample *example)
{
    return (StrList){example->fields,
                     example->field_count < VERIFY_EXAMPLE_FIELDS ? example->field_count : VERIFY_EXAMPLE_FIELDS};
}

void verdict_put_examples(Json *list, const ObjectVerdict *verdict)
{
    for (Mismatch mismatch = MISMATCH_MISSING; mismatch < MISMATCH_COUNT; mismatch++) {
        for (size_t i = 0; i < verdict_example_count(verdict, mismatch); i++) {
            const VerifyExample *example = &verdict->examples[mismatch][i];
            Json *out = json_put_object(list, NULL);
            json_put_text(out, "finding", mismatch_name(mismatch));
            json_put_text(out, "id", example->id);
            json_put_texts(out, "fields", verify_example_fields(example));
        }
    }
}

static void put_verdict(Json *out, const ObjectVerdict *verdict)
{
    json_put_text(out, "object", verdict->object);
    json_put_bool(out, "ok", verdict_is_good(verdict));
    json_put_int(out, "compared", verdict->compared);
    for (Mismatch mismatch = MISMATCH_MISSING; mismatch < MISMATCH_COUNT; mismatch++)
        json_put_int(out, mismatch_name(mismatch), verdict->counts[mismatch]);
    verdict_put_examples(json_put_array(out, "examples"), verdict);
    json_put_texts(out, "problems", (StrList){&verdict->problem, verdict->problem ? 1 : 0});
    json_put_texts(out, "notes", (StrList){verdict->notes, verdict->note_count});
}

static void put_repair(Json *out, const RepairOutcome *repair)
{
    json_put_int(out, "queued", repair->queued);
    json_put_bool(out, "left_to_follow", repair->delegated);
    json_put_int(out, "withheld", repair->withheld);
    json_put_int(out, "rejected", repair->rejected);
    json_put_int(out, "objects_reloaded", (int64_t)repair->reloaded);
    json_put_int(out, "objects_unmended", (int64_t)repair->unmended);
}

Json *verify_document(const VerifyResult *result)
{
    Json *out = json_document_new();
    json_put_bool(out, "ok", verify_result_is_good(result));
    Json *objects = json_put_array(out, "objects");
    for (size_t i = 0; i < result->report.count; i++)
        put_verdict(json_put_object(objects, NULL), &result->report.objects[i]);
    if (result->repairing)
        put_repair(json_put_object(out, "repair"), &result->repair);
    return out;
}
