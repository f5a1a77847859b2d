/* Builds the document of `check --json`. */
#include "check/document.h"

Json *check_document(const CheckResults *results)
{
    static const char *const levels[CHECK_LEVEL_COUNT] = {
        [CHECK_OK] = "ok", [CHECK_WARNING] = "warning", [CHECK_FAILED] = "failed", [CHECK_SKIPPED] = "skipped"};
    Json *document = json_document_new();
    json_put_bool(document, "ok", check_results_count(results, CHECK_FAILED) == 0);
    if (results->calls_per_day > 0)
        json_put_int(document, "calls_per_day", results->calls_per_day);
    else
        json_put_null(document, "calls_per_day");
    Json *checks = json_put_array(document, "checks");
    for (size_t i = 0; i < results->count; i++) {
        const CheckResult *result = &results->items[i];
        Json *out = json_put_object(checks, NULL);
        json_put_text(out, "check", result->name);
        json_put_text(out, "result", levels[result->level]);
        json_put_text(out, "message", result->message);
        json_put_text(out, "fix", result->fix);
    }
    return document;
}
