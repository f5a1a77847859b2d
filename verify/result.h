/* The outcome of `verify`, judged once for its text, its JSON document and its exit status, so that they agree. */
#pragma once

#include "base/json/document.h"
#include "verify/repair.h"

typedef struct {
    VerifyReport report;
    bool repairing;
    RepairOutcome repair; /* only if repairing */
} VerifyResult;

bool verdict_is_good(const ObjectVerdict *verdict);
size_t verify_bad_objects(const VerifyReport *report);

/* The mirror matches the org; or, with a repair, nothing stands in the way of that. */
bool verify_result_is_good(const VerifyResult *result);

/* Only the first few examples, and the first few fields of each, are kept. */
size_t verdict_example_count(const ObjectVerdict *verdict, Mismatch mismatch);
StrList verify_example_fields(const VerifyExample *example);

/* Appends them as the document has them. */
void verdict_put_examples(Json *list, const ObjectVerdict *verdict);

/* What `verify --json` prints. Scripts depend on its keys, so only add to them. Release it with json_free. */
Json *verify_document(const VerifyResult *result);
