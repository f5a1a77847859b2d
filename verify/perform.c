#include "verify/perform.h"

#include "base/log.h"
#include "sinks/open.h"
#include "state/review/verification.h"

static bool store_verdict(Sink *sink, const ObjectVerdict *verdict, bool repaired, Millis started_at, Err *err)
{
    Json *document = json_document_new(), *list = json_put_array(document, "examples");
    Buf examples = {0};
    verdict_put_examples(list, verdict);
    json_add_document(&examples, list);
    json_free(document);

    Verification verification = {.object = verdict->object,
                                 .verified_at = started_at,
                                 .ok = verdict_is_good(verdict),
                                 .repaired = repaired && !verdict_is_good(verdict),
                                 .org_rows = verdict->compared,
                                 .mirror_rows = verdict->mirror_rows,
                                 .missing = verdict->counts[MISMATCH_MISSING],
                                 .extra = verdict->counts[MISMATCH_EXTRA],
                                 .different = verdict->counts[MISMATCH_DIFFERENT],
                                 .stale = verdict->counts[MISMATCH_STALE],
                                 .pending = verdict->counts[MISMATCH_PENDING],
                                 .problem = verdict->problem,
                                 .examples = buf_text(&examples)};
    bool ok = verification_save(sink, &verification, err);
    buf_free(&examples);
    return ok;
}

static void store(const SinkOptions *target, const VerifyReport *report, bool repaired, Millis started_at)
{
    Err err = {0};
    Sink *sink = sink_open(target, SINK_GUEST, &err);
    bool ok = sink && sink_begin(sink, &err);
    for (size_t i = 0; ok && i < report->count; i++)
        ok = store_verdict(sink, &report->objects[i], repaired, started_at, &err);
    if (!ok || !sink_commit(sink, &err))
        log_warn("the result is not stored in the mirror: %s", err.message);
    sink_close(sink);
}

bool verify_perform(const FollowOptions *options, VerifyRecording recording, VerifyProgress progress,
                    VerifyResult *result, Err *err)
{
    Millis started_at = clock_wall();
    if (!verify_run(options, progress, &result->report, err))
        return false;
    bool ok = !result->repairing || verify_repair(options, &result->report, &result->repair, err);
    if (recording == VERIFY_RECORDED || result->repairing)
        store(&options->sink, &result->report, result->repairing && ok && verify_result_is_good(result), started_at);
    return ok;
}
