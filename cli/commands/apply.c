/* `apply`: applies recorded events, and prints what became of them. */
#include "cli/commands/apply.h"

#include "base/text/count.h"
#include "cli/terminal.h"
#include "run/recorded.h"

static void print_count(int64_t count, const char *noun, const char *rest)
{
    char text[COUNT_TEXT_SIZE];
    if (count > 0)
        printf("%s %s%s %s.\n", count_format(count, text), noun, plural(count), rest);
}

static void print_tally(const RecordedTally *tally)
{
    char events[COUNT_TEXT_SIZE], transactions[COUNT_TEXT_SIZE];
    printf("Applied %s event%s in %s transaction%s.\n", count_format(tally->events, events), plural(tally->events),
           count_format(tally->transactions, transactions), plural(tally->transactions));
    print_count(tally->duplicates, "duplicate", "skipped: the mirror had the same change, or a newer one");
    print_count(tally->ignored, "event", "ignored, of objects that are not mirrored");
    print_count(tally->rejected, "event", "rejected, and kept in _sfmirror_rejected");
    print_count(tally->rows_rejected, "row", "rejected by the target, and kept in _sfmirror_rejected");
    print_count(tally->repairs_queued, "row", "queued to be read from the org by follow or backfill");
}

int cmd_apply(const Settings *settings, const Cancel *stop, Err *err)
{
    RecordedOptions run = {
        .engine = settings_engine_options(settings, MODE_APPLY),
        .sink = settings_sink_options(settings, stop),
        .files = settings->arguments,
        .schemas = settings->schemas,
        .skip_bad = settings->skip_bad,
    };
    RecordedTally tally;
    bool ok = recorded_apply(&run, &tally, err);
    if (ok || tally.events > 0 || tally.rejected > 0 || tally.rows_rejected > 0)
        print_tally(&tally);
    return ok ? EXIT_DONE : command_failure(err);
}
