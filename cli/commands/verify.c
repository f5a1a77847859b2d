/* The `verify` command: runs the comparison and any repair, and prints the result as text or JSON. */
#include "cli/commands/verify.h"

#include "base/log.h"
#include "base/text/count.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "verify/perform.h"

enum { EXAMPLE_INDENT = 13 };

static void print_label(const Terminal *terminal, Style style, const char *label)
{
    terminal_print(terminal, style, "  %-*s", EXAMPLE_INDENT - 2, label);
}

static void print_examples(const Terminal *terminal, const ObjectVerdict *verdict, Mismatch mismatch)
{
    char more[COUNT_TEXT_SIZE];

    for (size_t i = 0; i < verdict_example_count(verdict, mismatch); i++) {
        const VerifyExample *example = &verdict->examples[mismatch][i];
        StrList fields = verify_example_fields(example);
        Buf line = {0};

        for (size_t field = 0; field < fields.count; field++)
            buf_printf(&line, "%s%s", field > 0 ? ", " : "  ", fields.items[field]);
        if (example->field_count > fields.count)
            buf_printf(&line, " and %zu more", example->field_count - fields.count);
        print_label(terminal, STYLE_BAD, mismatch_name(mismatch));
        terminal_wrap(terminal, STYLE_PLAIN, EXAMPLE_INDENT, "%s%s", example->id, buf_text(&line));
        buf_free(&line);
    }
    if (verdict->counts[mismatch] > VERIFY_EXAMPLES) {
        print_label(terminal, STYLE_PLAIN, "");
        terminal_wrap(terminal, STYLE_DIM, EXAMPLE_INDENT, "and %s more",
                      count_format(verdict->counts[mismatch] - VERIFY_EXAMPLES, more));
    }
}

static void print_counts(const Terminal *terminal, const ObjectVerdict *verdict)
{
    char count[COUNT_TEXT_SIZE];

    terminal_print(terminal, STYLE_PLAIN, " %s row%s compared", count_format(verdict->compared, count),
                   plural(verdict->compared));
    if (verdict_is_good(verdict)) {
        terminal_print(terminal, STYLE_PLAIN, ", ");
        terminal_print(terminal, STYLE_GOOD, "ok");
    }
    for (Mismatch mismatch = MISMATCH_MISSING; mismatch < MISMATCH_COUNT; mismatch++) {
        if (verdict->counts[mismatch] == 0)
            continue;
        terminal_print(terminal, STYLE_PLAIN, ", ");
        terminal_print(terminal, mismatch_is_failure(mismatch) ? STYLE_BAD : STYLE_DIM, "%s %s",
                       count_format(verdict->counts[mismatch], count), mismatch_name(mismatch));
    }
}

static void print_verdict(const Terminal *terminal, const ObjectVerdict *verdict)
{
    terminal_print(terminal, STYLE_BOLD, "%s:", verdict->object);
    if (verdict->problem) {
        terminal_print(terminal, STYLE_BAD, " not compared");
        terminal_newline(terminal);
        print_label(terminal, STYLE_BAD, "problem");
        terminal_wrap(terminal, STYLE_PLAIN, EXAMPLE_INDENT, "%s", verdict->problem);
    } else {
        print_counts(terminal, verdict);
        terminal_newline(terminal);
    }
    for (Mismatch mismatch = MISMATCH_MISSING; mismatch_is_failure(mismatch); mismatch++)
        print_examples(terminal, verdict, mismatch);
    for (size_t i = 0; i < verdict->note_count; i++) {
        print_label(terminal, STYLE_WARNING, "note");
        terminal_wrap(terminal, STYLE_PLAIN, EXAMPLE_INDENT, "%s", verdict->notes[i]);
    }
}

static void print_repair(const Terminal *terminal, const RepairOutcome *repair)
{
    char count[COUNT_TEXT_SIZE];

    if (repair->delegated && repair->queued > 0)
        terminal_wrap(terminal, STYLE_PLAIN, 0, "Queued %s row%s for the running `sfmirror follow` to repair.",
                      count_format(repair->queued, count), plural(repair->queued));
    else if (repair->queued > 0)
        terminal_wrap(terminal, STYLE_PLAIN, 0, "%s %s row%s from the org.",
                      repair->unmended + (size_t)repair->rejected > 0 ? "Tried to repair" : "Repaired",
                      count_format(repair->queued, count), plural(repair->queued));
    if (repair->reloaded > 0)
        terminal_wrap(terminal, STYLE_PLAIN, 0, "Loaded %zu table%s again.", repair->reloaded,
                      plural((int64_t)repair->reloaded));
    if (repair->withheld > 0)
        terminal_wrap(terminal, STYLE_BAD, 0,
                      "Kept %s extra rows that are not in the org's recycle bin: a lost permission looks the same. If "
                      "they are really gone, run again with --allow-mass-delete.",
                      count_format(repair->withheld, count));
    if (repair->rejected > 0)
        terminal_wrap(terminal, STYLE_BAD, 0, "%s row%s could not be stored; _sfmirror_rejected says why.",
                      count_format(repair->rejected, count), plural(repair->rejected));
    if (repair->unmended > 0)
        terminal_wrap(terminal, STYLE_BAD, 0, "%zu object%s could not be mended; see `sfmirror status`.",
                      repair->unmended, plural((int64_t)repair->unmended));
}

static void print_summary(const Terminal *terminal, const VerifyResult *result)
{
    const VerifyReport *report = &result->report;
    size_t bad = verify_bad_objects(report);
    int64_t pending = 0;

    for (size_t i = 0; i < report->count; i++)
        pending += report->objects[i].counts[MISMATCH_PENDING];
    if (bad == 0)
        terminal_wrap(terminal, STYLE_GOOD, 0, "The mirror matches the org%s.",
                      pending > 0 ? ", but for changes that are still on their way" : "");
    else
        terminal_wrap(terminal, STYLE_BAD, 0, "%zu of %zu object%s did not match the org.%s", bad, report->count,
                      plural((int64_t)report->count),
                      result->repairing ? "" : " `sfmirror verify --repair` mends that.");
}

static void print_text(const VerifyResult *result)
{
    Terminal terminal = terminal_of(stdout);

    for (size_t i = 0; i < result->report.count; i++)
        print_verdict(&terminal, &result->report.objects[i]);
    terminal_newline(&terminal);
    print_summary(&terminal, result);
    if (result->repairing)
        print_repair(&terminal, &result->repair);
}

static void show_progress(void *context, const char *object, int64_t rows, int64_t total, bool finished)
{
    if (finished)
        progress_finish(context, object);
    else
        progress_update(context, object, "verify", rows, total);
}

int cmd_verify(const Settings *settings, const Cancel *stop, Err *err)
{
    if (settings->wait && !settings->repair) {
        err_record(err, ERR_USAGE, 0, "--wait has nothing to wait for without --repair");
        return command_failure(err);
    }

    FollowOptions options = settings_follow_options(settings, MODE_REPAIR, stop);
    Progress *progress = progress_new(settings);
    VerifyResult result = {.repairing = settings->repair};

    options.listener = progress_observe;
    options.listener_context = progress;
    bool ok =
        verify_perform(&options, settings->record ? VERIFY_RECORDED : VERIFY_UNRECORDED, show_progress, &result, err);
    progress_free(progress);

    int status = EXIT_DONE;
    if (ok) {
        if (settings->json)
            json_document_print(verify_document(&result), stdout);
        else
            print_text(&result);
        status = verify_result_is_good(&result) ? EXIT_DONE : EXIT_PROBLEM;
    } else if (cancel_raised(stop)) {
        log_warn("stopped on request before the end, so there is no verdict");
    } else {
        status = command_failure(err);
    }
    verify_report_free(&result.report);
    return status;
}
