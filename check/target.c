#include "check/target.h"

#include "check/target_name.h"
#include "engine/stream/spool.h"
#include "sinks/open.h"

/* Takes the sink over, whether or not this fails. */
static bool open_mirror(Checker *checker, Sink *sink, Err *err)
{
    checker->mirror = arena_calloc(&checker->arena, 1, sizeof *checker->mirror);
    if (mirror_open(checker->mirror, sink, &checker->engine, err))
        return true;
    check_target_close(checker);
    return false;
}

void check_target(Checker *checker)
{
    SinkOptions options = settings_sink_options(checker->settings, checker->stop);
    Buf label = {0};
    Err err = {0};

    Sink *sink = sink_label(&options, &label, &err) ? sink_open(&options, SINK_READER, &err) : NULL;
    bool may_write = sink && sink_check_rights(sink, &err);
    if (sink && !may_write)
        check_report_err(checker, "target", &err, NULL);

    bool readable = sink && open_mirror(checker, sink, &err);
    if (readable && may_write)
        check_report(checker, CHECK_OK, "target", NULL, "%s is writable, and holds %s", buf_text(&label),
                     sink->has_mirror ? "a mirror" : "no mirror yet");
    const char *kind = readable ? target_name_suggests(options.target) : NULL;
    if (kind)
        check_report(checker, CHECK_WARNING, "target", TARGET_NAME_FIX,
                     "%s will be a SQLite file, though its name suggests %s", options.target, kind);
    if (!readable)
        check_report_err(checker, "target", &err, "check `target`, and that the database is running");
    buf_free(&label);
}

void check_target_close(Checker *checker)
{
    if (!checker->mirror)
        return;

    Sink *sink = checker->mirror->sink;
    mirror_close(checker->mirror);
    sink_close(sink);
    checker->mirror = NULL;
}

void check_temporary_folder(Checker *checker)
{
    Err err = {0};

    if (!spool_probe(&err))
        check_report_err(checker, "TMPDIR", &err, NULL);
}
