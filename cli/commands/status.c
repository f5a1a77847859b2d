/* `status`: reads the target, and nothing else. */
#include "cli/commands/status.h"

#include "cli/text/status.h"
#include "monitor/status_json.h"
#include "sinks/open.h"
#include "state/writer.h"

static bool read_report(const SinkOptions *target, const Shape *shape, const char *label, MirrorReport *report,
                        Err *err)
{
    Sink *sink = sink_open(target, SINK_READER, err);
    if (!sink)
        return false;
    bool ok =
        sink->has_mirror && writer_load_shape(sink, shape, &shape, err) && mirror_report_load_brief(sink, report, err);
    if (!sink->has_mirror) {
        (void)err_set(err, ERR_TARGET, "there is no mirror in %s", label);
        (void)err_hint(err, "check the target and db_schema settings, or make one with sfmirror follow or backfill");
    }
    sink_close(sink);
    return ok;
}

static int print_status(const Settings *settings, const MirrorReport *report, const char *label)
{
    Status status = status_judge(report, label, clock_wall(), settings->max_lag);
    if (settings->json) {
        json_document_print(status_document(&status), stdout);
    } else {
        Terminal terminal = terminal_of(stdout);
        status_print(&status, settings->all ? STATUS_ALL : STATUS_BRIEF, &terminal);
    }
    int exit_status = status.problems.count > 0 ? EXIT_PROBLEM : EXIT_DONE;
    status_free(&status);
    return exit_status;
}

int cmd_status(const Settings *settings, const Cancel *stop, Err *err)
{
    SinkOptions target = settings_sink_options(settings, stop);
    Buf label = {0};
    MirrorReport report = {0};
    bool ok = sink_label(&target, &label, err) &&
              read_report(&target, settings_shape(settings), buf_text(&label), &report, err);
    int exit_status = ok ? print_status(settings, &report, buf_text(&label)) : command_failure(err);
    mirror_report_free(&report);
    buf_free(&label);
    return exit_status;
}
