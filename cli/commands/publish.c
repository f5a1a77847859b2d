/* The `publish` command's modes, and what each prints. */
#include "cli/commands/publish.h"

#include <inttypes.h>

#include "base/json/document.h"
#include "base/log.h"
#include "base/text/count.h"
#include "cli/terminal.h"
#include "lake/publish.h"
#include "lake/register_sql.h"
#include "lake/store/location.h"

static PublishOptions options_of(const Settings *settings, const Cancel *stop)
{
    int64_t file_rows = 0;

    (void)str_to_int64(str_of(settings->lake_file_rows), &file_rows);
    return (PublishOptions){
        .sink = settings_sink_options(settings, stop),
        .objects = settings->arguments,
        .update = {.full = settings->full, .deletion_vectors = settings->lake_deletion_vectors, .file_rows = file_rows},
        .keep = settings->lake_keep};
}

static bool check_usage(const Settings *settings, Err *err)
{
    bool writes = settings->full || settings->every != TIME_NEVER;

    if (!settings->lake) {
        err_record(err, ERR_USAGE, 0, "publish needs the lake setting");
        return err_hint(err, "set lake to a folder, or to s3://BUCKET/PREFIX");
    }
    if (writes + settings->verify + (settings->print_sql != CHOICE_NONE) > 1)
        return err_set(err, ERR_USAGE, "--verify and --print-sql go neither together, nor with --full or --every");
    if (settings->json && (settings->every != TIME_NEVER || settings->print_sql != CHOICE_NONE))
        return err_set(err, ERR_USAGE, "--json goes with neither --every nor --print-sql");
    return true;
}

static bool print_sql(const Settings *settings, const PublishOptions *options, Err *err)
{
    Source source = {0};
    Arena arena = {0};
    Buf sql = {0};
    const char *lake = location_in_full(settings->lake, &arena, err);
    bool ok = lake && lake_list_tables(options, &source, err) &&
              register_sql_write((LakeReader)settings->print_sql, lake, settings->db_schema, &source, &sql, err);

    if (ok)
        fputs(buf_text(&sql), stdout);
    buf_free(&sql);
    arena_free(&arena);
    source_free(&source);
    return ok;
}

static bool is_good(const PublishReport *report)
{
    for (size_t i = 0; i < report->count; i++)
        if (report->tables[i].failure || report->tables[i].differences.count > 0)
            return false;
    return true;
}

static void print_json(const PublishReport *report, const char *lake)
{
    Json *out = json_document_new();

    json_put_bool(out, "ok", is_good(report));
    json_put_text(out, "lake", lake);
    Json *tables = json_put_array(out, "tables");
    for (const TableOutcome *outcome = report->tables; outcome < report->tables + report->count; outcome++) {
        Json *table = json_put_object(tables, NULL);

        json_put_text(table, "table", outcome->table);
        if (outcome->version == NO_VERSION_YET)
            json_put_null(table, "version");
        else
            json_put_int(table, "version", outcome->version);
        json_put_int(table, "rows", outcome->rows);
        json_put_int(table, "bytes_written", outcome->bytes_written);
        json_put_text(table, "error", outcome->failure ? outcome->failure->message : NULL);
        Json *differences = json_put_array(table, "differences");
        for (size_t i = 0; i < outcome->differences.count; i++)
            json_put_text(differences, NULL, outcome->differences.items[i]);
    }
    json_document_print(out, stdout);
}

static const char *summary_of(const TableOutcome *outcome, Arena *arena)
{
    char rows[COUNT_TEXT_SIZE], bytes[COUNT_TEXT_SIZE];
    const char *summary = arena_printf(arena, "version %" PRId64 ", %s row%s", outcome->version,
                                       count_format(outcome->rows, rows), plural(outcome->rows));

    if (outcome->bytes_written == 0)
        return arena_printf(arena, "%s, up to date", summary);
    return arena_printf(arena, "%s, %s bytes written", summary, count_format(outcome->bytes_written, bytes));
}

static void print_text(PublishReport *report)
{
    Terminal terminal = terminal_of(stdout);

    for (const TableOutcome *outcome = report->tables; outcome < report->tables + report->count; outcome++) {
        size_t indent = terminal_print(&terminal, STYLE_BOLD, "%s: ", outcome->table);

        if (outcome->failure || outcome->differences.count > 0)
            terminal_wrap(&terminal, STYLE_BAD, indent, "%s", outcome->failure ? "failed" : "differs");
        else
            terminal_wrap(&terminal, STYLE_PLAIN, indent, "%s", summary_of(outcome, &report->arena));
        for (size_t i = 0; i < outcome->differences.count; i++)
            terminal_wrap(&terminal, STYLE_PLAIN, terminal_print(&terminal, STYLE_PLAIN, "  "), "%s",
                          outcome->differences.items[i]);
    }
}

/* The first failure of a table becomes the command's own, and the others are logged. */
static bool take_failures(const PublishReport *report, Err *err)
{
    const Err *first = publish_report_failure(report);

    for (size_t i = 0; i < report->count; i++)
        if (report->tables[i].failure && report->tables[i].failure != first)
            log_err(LOG_ERROR, report->tables[i].failure);
    if (first)
        *err = *first;
    return !first;
}

static int run_once(const Settings *settings, Store *store, const PublishOptions *options, Err *err)
{
    PublishReport report;
    bool ok = (settings->verify ? lake_compare : lake_publish)(store, options, &report, err);

    if (ok && settings->json)
        print_json(&report, store->location);
    else if (ok)
        print_text(&report);

    int status = is_good(&report) ? EXIT_DONE : EXIT_PROBLEM;
    if (!ok && !settings->verify && cancel_raised(options->sink.cancel)) {
        log_info("stopped; the next publish does the rest");
        status = EXIT_DONE;
    } else if (!ok || (!take_failures(&report, err) && !settings->verify)) {
        status = command_failure(err);
    } else if (publish_report_failure(&report)) {
        log_err(LOG_ERROR, err);
    }
    publish_report_free(&report);
    return status;
}

static bool may_pass(const Err *err)
{
    return err->kind == ERR_TARGET && err->fault != SINK_LASTING && err->fault != LAKE_REFUSED;
}

/* Only a lasting failure at the very start ends it: later ones show in the log and in `status`, until they pass. */
static int keep_publishing(const Settings *settings, Store *store, PublishOptions *options, Err *err)
{
    const Cancel *stop = options->sink.cancel;

    for (bool is_first = true;; is_first = false) {
        Millis started = clock_monotonic();
        PublishReport report;
        bool ok = lake_publish(store, options, &report, err);

        for (size_t i = 0; i < report.count; i++)
            if (report.tables[i].bytes_written > 0)
                log_info("published %s: %s", report.tables[i].table, summary_of(&report.tables[i], &report.arena));
        options->update.full = options->update.full && !ok;
        ok = ok && take_failures(&report, err);
        publish_report_free(&report);
        if (cancel_raised(stop))
            return EXIT_DONE;
        if (!ok && is_first && !may_pass(err))
            return command_failure(err);
        if (!ok)
            log_err(LOG_ERROR, err);
        if (!cancel_sleep(stop, time_later(settings->every - (clock_monotonic() - started), 0)))
            return EXIT_DONE;
    }
}

int cmd_publish(const Settings *settings, const Cancel *stop, Err *err)
{
    PublishOptions options = options_of(settings, stop);

    if (!check_usage(settings, err))
        return command_failure(err);
    if (settings->print_sql != CHOICE_NONE)
        return print_sql(settings, &options, err) ? EXIT_DONE : command_failure(err);

    Store *store = location_open(settings->lake, settings->ca_file, stop, err);
    if (!store)
        return command_failure(err);
    log_info("lake: %s", store->location);
    int status = settings->every == TIME_NEVER ? run_once(settings, store, &options, err)
                                               : keep_publishing(settings, store, &options, err);
    store_close(store);
    return status;
}
