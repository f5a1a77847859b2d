/* `status` for people: one screen. */
#include "cli/text/status.h"

#include "base/text/count.h"
#include "monitor/status_digest.h"

enum { LABEL_WIDTH = 11, FINDING_INDENT = 4, FEW_OBJECTS = 20, NOTABLE_AT_MOST = 10 };

static void print_fact(const Terminal *terminal, const char *label, Style style, Buf *text)
{
    terminal_print(terminal, STYLE_DIM, "%-*s", LABEL_WIDTH, label);
    terminal_wrap(terminal, style, LABEL_WIDTH, "%s", buf_text(text));
    text->len = 0;
}

static void add_count(Buf *out, int64_t count, const char *noun)
{
    char text[COUNT_TEXT_SIZE];
    buf_printf(out, "%s %s%s", count_format(count, text), noun, plural(count));
}

static void add_age(Buf *out, const char *lead, Millis time, Millis now)
{
    char text[TIME_TEXT_SIZE];
    if (time != TIME_NONE)
        buf_printf(out, "%s %s ago", lead, status_span(now - time, text));
}

static void add_allowance(Buf *out, int64_t used, int64_t max, const char *noun)
{
    char text[COUNT_TEXT_SIZE];
    if (max <= 0)
        return;
    buf_printf(out, "%s%s of ", out->len ? ", " : "", count_format(used, text));
    add_count(out, max, noun);
}

/* One that is blocked, or cannot write, has no heartbeat but still holds its lock. */
static bool is_writer_there(const Status *status)
{
    return status->writer_alive || status->report->condition.has_writer;
}

/* A writer that was killed left its last state behind, which is no longer true. */
static bool has_vanished(const Status *status)
{
    const Checkpoint *checkpoint = status->checkpoint;
    const Checkpoint *apply = &status->report->apply;
    /* There is one writer at a time, so a later `apply` proves that this one is gone. */
    bool is_gone = !is_writer_there(status) || (apply->exists && apply->heartbeat_at > checkpoint->heartbeat_at);
    return checkpoint->exists && is_gone && checkpoint->state != RUN_STOPPED && checkpoint->state != RUN_FAILED;
}

static Style run_style(const Status *status)
{
    RunState state = status->checkpoint->state;
    if (state == RUN_FAILED)
        return STYLE_BAD;
    return status->writer_alive && !has_vanished(status) && state != RUN_PAUSED && state != RUN_POLLING ? STYLE_GOOD
                                                                                                        : STYLE_WARNING;
}

static void add_state(Buf *out, const Status *status)
{
    const Checkpoint *checkpoint = status->checkpoint;
    char time[TIME_TEXT_SIZE];
    if (!has_vanished(status)) {
        buf_add_text(out, run_state_name(checkpoint->state));
        add_age(out, ", since", checkpoint->state_since, status->now);
        return;
    }
    buf_add_text(out, "stopped unexpectedly");
    add_age(out, "", checkpoint->heartbeat_at, status->now);
    if (time_in_range(checkpoint->heartbeat_at) && time_format(checkpoint->heartbeat_at, time))
        buf_printf(out, ", at %s", time);
}

static void print_run(const Status *status, const Terminal *terminal, Buf *line)
{
    const Checkpoint *checkpoint = status->checkpoint;
    if (checkpoint->source == SOURCE_APPLY)
        buf_add_text(line, "recorded events");
    else
        buf_printf(line, "org %s, %s by %s", str_of(checkpoint->org_id).data, str_of(checkpoint->channel).data,
                   str_of(checkpoint->transport).data);
    print_fact(terminal, "Source", STYLE_PLAIN, line);

    add_state(line, status);
    print_fact(terminal, "State", run_style(status), line);

    const WriterRecord *writer = &status->report->writer;
    if (is_writer_there(status))
        buf_printf(line, "%s (%s)", str_of(writer->command).data, str_of(writer->holder).data);
    else
        buf_add_text(line, "none");
    add_age(line, ", last heartbeat", time_later(checkpoint->heartbeat_at, status->report->apply.heartbeat_at),
            status->now);
    print_fact(terminal, "Writer", STYLE_PLAIN, line);
}

static void print_position(const Status *status, const Terminal *terminal, Buf *line)
{
    const Checkpoint *checkpoint = status->checkpoint;
    char lag[TIME_TEXT_SIZE];
    buf_add_text(line, status->lag == TIME_NONE ? "unknown" : status_span(status->lag, lag));
    print_fact(terminal, "Lag", STYLE_BOLD, line);

    buf_printf(line, "%s%s", checkpoint->replay_id ? "replay id " : "no replay id", str_of(checkpoint->replay_id).data);
    add_age(line, ", last change", checkpoint->commit_at, status->now);
    print_fact(terminal, "Position", STYLE_PLAIN, line);

    add_count(line, checkpoint->events, "event");
    buf_add_text(line, " in ");
    add_count(line, checkpoint->transactions, "transaction");
    print_fact(terminal, "Applied", STYLE_PLAIN, line);

    add_count(line, status->report->repairs_queued, "repair");
    buf_add_text(line, ", ");
    add_count(line, status->report->reads_queued, "read");
    print_fact(terminal, "Queued", STYLE_PLAIN, line);

    add_allowance(line, checkpoint->api_used, checkpoint->api_max, "API call");
    add_allowance(line, checkpoint->events_used, checkpoint->events_max, "event");
    add_allowance(line, checkpoint->monthly_events_used, checkpoint->monthly_events_max, "monthly event");
    if (line->len > 0) {
        buf_add_text(line, " used");
        print_fact(terminal, "Allowance", STYLE_PLAIN, line);
    }
}

static void print_object(const Status *status, size_t index, int name_width, const Terminal *terminal, Buf *work)
{
    static const Style styles[OBJECT_STATE_COUNT] = {[OBJECT_LIVE] = STYLE_GOOD,
                                                     [OBJECT_PARTIAL] = STYLE_WARNING,
                                                     [OBJECT_FAILED] = STYLE_BAD,
                                                     [OBJECT_RETIRED] = STYLE_DIM};
    const ObjectRecord *object = &status->report->objects[index];
    Millis lag = object_lag(object, status->now);
    char rows[COUNT_TEXT_SIZE], lag_text[TIME_TEXT_SIZE];
    work->len = 0;
    status_add_work(work, &status->report->work[index]);

    size_t used = terminal_print(terminal, STYLE_PLAIN, "%-*s  %-6s  ", name_width, object->table->object,
                                 object->polled ? "poll" : "stream");
    used += terminal_print(terminal, styles[object->state], "%-11s", object_state_name(object->state));
    used += terminal_print(terminal, STYLE_PLAIN, " %11s  %7s%s", count_format(object->row_count, rows),
                           lag == TIME_NONE ? "-" : status_span(lag, lag_text), work->len ? "  " : "");
    terminal_wrap(terminal, STYLE_PLAIN, used, "%s", buf_text(work));
}

static void print_table(const Status *status, const size_t *indexes, size_t count, const Terminal *terminal)
{
    Buf work = {0};
    size_t name_width = strlen("OBJECT");
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(status->report->objects[indexes[i]].table->object);
        name_width = length > name_width ? length : name_width;
    }
    terminal_newline(terminal);
    terminal_print(terminal, STYLE_DIM, "%-*s  %-6s  %-11s %11s  %7s  %s", (int)name_width, "OBJECT", "MODE", "STATE",
                   "ROWS", "LAG", "WORK");
    terminal_newline(terminal);
    for (size_t i = 0; i < count; i++)
        print_object(status, indexes[i], (int)name_width, terminal, &work);
    buf_free(&work);
}

static void print_every_object(const Status *status, const Terminal *terminal, Arena *arena)
{
    size_t count = status->report->object_count;
    size_t *indexes = arena_calloc(arena, count, sizeof *indexes);
    for (size_t i = 0; i < count; i++)
        indexes[i] = i;
    print_table(status, indexes, count, terminal);
}

static void print_notable_objects(const Status *status, const Terminal *terminal, Arena *arena)
{
    size_t count = status->report->object_count, shown;
    const size_t *ranked = status_rank_objects(status, arena, &shown);
    char total[COUNT_TEXT_SIZE];
    shown = shown < NOTABLE_AT_MOST ? shown : NOTABLE_AT_MOST;
    print_table(status, ranked, shown, terminal);
    terminal_newline(terminal);
    terminal_wrap(terminal, STYLE_PLAIN, 0, "%s objects: %s. `sfmirror status --all` lists them.",
                  count_format((int64_t)count, total), status_count_states(status, ranked, count, arena));
}

static void print_indented(const Terminal *terminal, Style style, const char *text)
{
    terminal_print(terminal, STYLE_PLAIN, "%*s", FINDING_INDENT, "");
    terminal_wrap(terminal, style, FINDING_INDENT, "%s", text);
}

static void print_group(DiagnosticGroup group, Style style, const Terminal *terminal)
{
    terminal_print(terminal, style, "  - ");
    terminal_wrap(terminal, STYLE_PLAIN, FINDING_INDENT, "%s", group.first->message);
    print_indented(terminal, STYLE_DIM, group.first->hint);
    if (group.others)
        print_indented(terminal, STYLE_PLAIN, group.others);
}

static void print_diagnostics(const Diagnostics *diagnostics, const char *noun, Style style, StatusDetail detail,
                              const Terminal *terminal)
{
    if (diagnostics->count == 0)
        return;
    terminal_wrap(terminal, style, 0, "%zu %s%s:", diagnostics->count, noun, plural((int64_t)diagnostics->count));
    if (detail == STATUS_ALL) {
        for (size_t i = 0; i < diagnostics->count; i++)
            print_group((DiagnosticGroup){&diagnostics->items[i], NULL}, style, terminal);
        return;
    }
    Arena arena = {0};
    DiagnosticGroups groups = diagnostics_group(diagnostics, &arena);
    for (size_t i = 0; i < groups.count; i++)
        print_group(groups.items[i], style, terminal);
    arena_free(&arena);
}

static void print_findings(const Status *status, StatusDetail detail, const Terminal *terminal)
{
    if (status->problems.count == 0 && !has_vanished(status))
        terminal_wrap(terminal, STYLE_GOOD, 0, "No problems.");
    print_diagnostics(&status->problems, "problem", STYLE_BAD, detail, terminal);
    print_diagnostics(&status->warnings, "warning", STYLE_WARNING, detail, terminal);
}

static void print_lake(const Status *status, const LakeRecord *lake, const Terminal *terminal, Buf *line)
{
    char lag[TIME_TEXT_SIZE];
    if (lake->snapshot_at == TIME_NONE)
        buf_printf(line, "%s, never published", lake->lake);
    else
        buf_printf(line, "%s, lag %s", lake->lake, status_span(lake_lag(lake, status->now), lag));
    print_fact(terminal, "Lake", lake->last_error ? STYLE_WARNING : STYLE_PLAIN, line);
}

static void print_count(const char *label, int64_t count, const char *noun, const Terminal *terminal, Buf *line)
{
    char text[COUNT_TEXT_SIZE];
    if (count == 0)
        return;
    buf_printf(line, "%s %s%s", count_format(count, text), noun, plural(count));
    print_fact(terminal, label, STYLE_PLAIN, line);
}

static void print_privacy(const MirrorReport *report, const Terminal *terminal, Buf *line)
{
    int64_t hashed = 0, erased = 0;
    for (size_t i = 0; i < report->object_count; i++) {
        hashed += report->work[i].hashed_fields;
        erased += report->objects[i].erased;
    }
    print_count("Hashed", hashed, "field", terminal, line);
    print_count("Erased", erased, "record", terminal, line);
}

static void print_facts(const Status *status, const Terminal *terminal)
{
    Buf line = {0};
    buf_add_text(&line, status->target);
    print_fact(terminal, "Mirror", STYLE_PLAIN, &line);
    if (status->checkpoint->exists) {
        print_run(status, terminal, &line);
        print_position(status, terminal, &line);
    }
    print_privacy(status->report, terminal, &line);
    for (size_t i = 0; i < status->report->lake_count; i++)
        print_lake(status, &status->report->lakes[i], terminal, &line);
    buf_free(&line);
}

void status_print(const Status *status, StatusDetail detail, const Terminal *terminal)
{
    Arena arena = {0};
    if (status->report->object_count <= FEW_OBJECTS) {
        print_facts(status, terminal);
        print_every_object(status, terminal, &arena);
        terminal_newline(terminal);
        print_findings(status, detail, terminal);
    } else {
        print_findings(status, detail, terminal);
        terminal_newline(terminal);
        print_facts(status, terminal);
        (detail == STATUS_ALL ? print_every_object : print_notable_objects)(status, terminal, &arena);
    }
    arena_free(&arena);
}
