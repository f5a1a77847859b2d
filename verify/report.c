/* The words and sums of a report. */
#include "verify/report.h"

#include <assert.h>

const char *mismatch_name(Mismatch mismatch)
{
    static const char *const names[] = {"missing", "extra", "different", "stale", "pending", "equal"};

    assert(mismatch <= MISMATCH_NONE);
    return names[mismatch];
}

int64_t verdict_wrong_rows(const ObjectVerdict *verdict)
{
    return verdict->counts[MISMATCH_MISSING] + verdict->counts[MISMATCH_EXTRA] + verdict->counts[MISMATCH_DIFFERENT];
}

void verify_report_free(VerifyReport *report)
{
    id_set_free(report->found);
    arena_free(&report->arena);
    *report = (VerifyReport){0};
}
