/* The `verify` command: runs the comparison and any repair, and prints the result as text or JSON. */
#include <inttypes.h>

#include "base/log.h"
#include "base/text/count.h"
#include "cli/commands/commands.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "verify/verify.h"

enum { EXAMPLE_INDENT = 13 };

typedef struct {
    VerifyReport report;
    bool repairing;
    RepairOutcome repair;
} Result;

static bool verdict_is_good(const ObjectVerdict *verdict)
{
    return !verdict->problem && verdict_wrong_rows(verdict) == 0;
}

static size_t count_bad_objects(const VerifyReport *report)
{
    size_t count = 0;

    for (size_t i = 0; i < report->count; i++)
        count += !verdict_is_good(&report->objects[i]);
    return count;
}

static bool result_is_good(const Result *result)
{
    if (!result->repairing)
        return count_bad_objects(&result->report) == 0;
    return result->repair.withheld == 0 && result->repair.rejected == 0 && result->repair.unmended == 0;
}

static size_t example_count(const ObjectVerdict *verdict, Finding finding)
{
    return verdict->counts[finding] < VERIFY_EXAMPLES ? (size_t)verdict->counts[finding] : VERIFY_EXAMPLES;
}

static StrList example_fields(const VerifyExample *example)
{
    return (StrList){example->fields,
                     example->field_count < VERIFY_EXAMPLE_FIELDS ? example->field_count : VERIFY_EXAMPLE_FIELDS};
}

static void add_json_texts(Buf *out, const char *key, StrList texts)
{
    buf_printf(out, ",\"%s\":[", key);
    for (size_t i = 0; i < texts.count; i++) {
        buf_add_text(out, i > 0 ? "," : "");
        json_add_string(out, str_of(texts.items[i]));
    }
    buf_add_char(out, ']');
}

static void add_json_examples(Buf *out, const ObjectVerdict *verdict)
{
    const char *separator = "";

    buf_add_text(out, ",\"examples\":[");
    for (Finding finding = FINDING_MISSING; finding < FINDING_COUNT; finding++) {
        for (size_t i = 0; i < example_count(verdict, finding); i++, separator = ",") {
            buf_printf(out, "%s{\"finding\":\"%s\",\"id\":", separator, finding_name(finding));
            json_add_string(out, str_of(verdict->examples[finding][i].id));
            add_json_texts(out, "fields", example_fields(&verdict->examples[finding][i]));
            buf_add_char(out, '}');
        }
    }
    buf_add_char(out, ']');
}

static void add_json_verdict(Buf *out, const ObjectVerdict *verdict)
{
    buf_add_text(out, "{\"object\":");
    json_add_string(out, str_of(verdict->object));
    buf_printf(out, ",\"ok\":%s,\"compared\":%" PRId64, verdict_is_good(verdict) ? "true" : "false", verdict->compared);
    for (Finding finding = FINDING_MISSING; finding < FINDING_COUNT; finding++)
        buf_printf(out, ",\"%s\":%" PRId64, finding_name(finding), verdict->counts[finding]);
    add_json_examples(out, verdict);
    add_json_texts(out, "problems", (StrList){&verdict->problem, verdict->problem ? 1 : 0});
    add_json_texts(out, "notes", (StrList){verdict->notes, verdict->note_count});
    buf_add_char(out, '}');
}

static void print_json(const Result *result)
{
    const RepairOutcome *repair = &result->repair;
    Buf out = {0};

    buf_printf(&out, "{\"ok\":%s,\"objects\":[", result_is_good(result) ? "true" : "false");
    for (size_t i = 0; i < result->report.count; i++) {
        buf_add_text(&out, i > 0 ? "," : "");
        add_json_verdict(&out, &result->report.objects[i]);
    }
    buf_add_char(&out, ']');
    if (result->repairing)
        buf_printf(&out,
                   ",\"repair\":{\"queued\":%" PRId64 ",\"left_to_follow\":%s,\"withheld\":%" PRId64
                   ",\"rejected\":%" PRId64 ",\"objects_reloaded\":%zu,\"objects_unmended\":%zu}",
                   repair->queued, repair->delegated ? "true" : "false", repair->withheld, repair->rejected,
                   repair->reloaded, repair->unmended);
    printf("%s}\n", buf_text(&out));
    buf_free(&out);
}

static void print_label(const Terminal *terminal, Style style, const char *label)
{
    terminal_print(terminal, style, "  %-*s", EXAMPLE_INDENT - 2, label);
}

static void print_examples(const Terminal *terminal, const ObjectVerdict *verdict, Finding finding)
{
    char more[COUNT_TEXT_SIZE];

    for (size_t i = 0; i < example_count(verdict, finding); i++) {
        const VerifyExample *example = &verdict->examples[finding][i];
        StrList fields = example_fields(example);
        Buf line = {0};

        for (size_t field = 0; field < fields.count; field++)
            buf_printf(&line, "%s%s", field > 0 ? ", " : "  ", fields.items[field]);
        if (example->field_count > fields.count)
            buf_printf(&line, " and %zu more", example->field_count - fields.count);
        print_label(terminal, STYLE_BAD, finding_name(finding));
        terminal_wrap(terminal, STYLE_PLAIN, EXAMPLE_INDENT, "%s%s", example->id, buf_text(&line));
        buf_free(&line);
    }
    if (verdict->counts[finding] > VERIFY_EXAMPLES) {
        print_label(terminal, STYLE_PLAIN, "");
        terminal_wrap(terminal, STYLE_DIM, EXAMPLE_INDENT, "and %s more",
                      count_format(verdict->counts[finding] - VERIFY_EXAMPLES, more));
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
    for (Finding finding = FINDING_MISSING; finding < FINDING_COUNT; finding++) {
        if (verdict->counts[finding] == 0)
            continue;
        terminal_print(terminal, STYLE_PLAIN, ", ");
        terminal_print(terminal, finding_is_failure(finding) ? STYLE_BAD : STYLE_DIM, "%s %s",
                       count_format(verdict->counts[finding], count), finding_name(finding));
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
    for (Finding finding = FINDING_MISSING; finding_is_failure(finding); finding++)
        print_examples(terminal, verdict, finding);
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

static void print_summary(const Terminal *terminal, const Result *result)
{
    const VerifyReport *report = &result->report;
    size_t bad = count_bad_objects(report);
    int64_t pending = 0;

    for (size_t i = 0; i < report->count; i++)
        pending += report->objects[i].counts[FINDING_PENDING];
    if (bad == 0)
        terminal_wrap(terminal, STYLE_GOOD, 0, "The mirror matches the org%s.",
                      pending > 0 ? ", but for changes that are still on their way" : "");
    else
        terminal_wrap(terminal, STYLE_BAD, 0, "%zu of %zu object%s did not match the org.%s", bad, report->count,
                      plural((int64_t)report->count),
                      result->repairing ? "" : " `sfmirror verify --repair` mends that.");
}

static void print_text(const Result *result)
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
    FollowOptions options = settings_follow_options(settings, MODE_REPAIR, stop);
    Progress *progress = progress_new(settings);
    Result result = {.repairing = settings->repair};

    options.observer = progress_observe;
    options.observer_context = progress;
    bool ok = verify_run(&options, show_progress, &result.report, err) &&
              (!result.repairing || verify_repair(&options, &result.report, &result.repair, err));
    progress_free(progress);

    int status = EXIT_DONE;
    if (ok) {
        (settings->json ? print_json : print_text)(&result);
        status = result_is_good(&result) ? EXIT_DONE : EXIT_PROBLEM;
    } else if (cancel_raised(stop)) {
        log_warn("stopped on request before the end, so there is no verdict");
    } else {
        status = command_failure(err);
    }
    verify_report_free(&result.report);
    return status;
}
