/* `status`, over a healthy SQLite mirror that each case changes in one way. */
#include "tests/unit/cli/scratch.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/json/json.h"
#include "cli/commands/status.h"
#include "cli/text/status.h"
#include "monitor/status_json.h"
#include "sinks/open.h"
#include "sinks/portable_sql.h"

#define NOW ((Millis)1700000000000)
#define RUN "UPDATE _sfmirror_checkpoint SET "
#define CASES(change) "UPDATE _sfmirror_object SET " change " WHERE object = 'Case'"
#define LONG_AGO "'2023-11-14T21:00:00.000Z'"
#define REJECT(resolved_at)                                                                                            \
    "INSERT INTO _sfmirror_rejected (digest, reason, rejected_at, resolved_at) VALUES ('d', 'odd', " LONG_AGO          \
    ", " resolved_at ")"
#define RETYPE                                                                                                         \
    "CREATE TABLE \"case\" (x, x__old1);"                                                                              \
    "INSERT INTO _sfmirror_schema_change VALUES (1, 'Case', 'X', 'retyped', NULL, " LONG_AGO ", 'x__old1')"

static void save_object(Sink *sink, const char *name, Millis lag)
{
    Err err;
    ObjectRecord object = object_record_new(name);
    object.state = OBJECT_LIVE;
    object.synced_until = NOW - lag;
    object.row_count = 1234567;
    assert_true(object_save(sink, &object, &err) && columns_save(sink, object.table, &err));
    object_record_free(&object);
}

static void save_checkpoint(Sink *sink)
{
    Err err;
    Checkpoint checkpoint;
    assert_true(checkpoint_load(sink, SOURCE_ORG, &checkpoint, &err));
    xreplace(&checkpoint.transport, "cometd");
    xreplace(&checkpoint.replay_id, "42");
    checkpoint.state = RUN_STREAMING;
    checkpoint.heartbeat_at = NOW - SECONDS(29);
    checkpoint.api_max = 15000;
    assert_true(checkpoint_save(sink, &checkpoint, &err));
    checkpoint_free(&checkpoint);
}

/* `changes` are statements, separated by semicolons. */
static MirrorReport report_after(const char *changes)
{
    static int mirrors;
    Arena arena = {0};
    Err err;
    SinkOptions target = {.target = arena_printf(&arena, "%d.db", mirrors++)};
    Sink *sink = sink_open(&target, SINK_WRITER, &err);
    assert_true(sink && sink_lock(sink, &err) && sink_claim(sink, "follow", &err) && sink_begin(sink, &err));
    save_checkpoint(sink);
    save_object(sink, "Account", SECONDS(2));
    save_object(sink, "Case", SECONDS(5));
    Str rest = str_of(changes), sql;
    while (rest.len > 0 && str_split(&rest, ';', &sql))
        if (!sql_run(sink, PLAIN_QUERY(arena_text(&arena, sql)), &err))
            fail_msg("%s: %s", changes, err.message);
    assert_true(sink_commit(sink, &err));
    sink_close(sink);

    MirrorReport report = {0};
    sink = sink_open(&target, SINK_READER, &err);
    if (!sink || !mirror_report_load(sink, &report, &err))
        fail_msg("%s: %s", changes, err.message);
    sink_close(sink);
    arena_free(&arena);
    return report;
}

static void add_diagnostics(Buf *out, const char *kind, const Diagnostics *diagnostics)
{
    for (size_t i = 0; i < diagnostics->count; i++) {
        buf_printf(out, "%s %s: %s\n", kind, diagnostics->items[i].code, diagnostics->items[i].message);
        assert_true(*diagnostics->items[i].hint);
    }
}

static void tells_problems_from_warnings(void **state)
{
    (void)state;
    static const struct {
        const char *why, *changes, *diagnostic; /* the only one, or NULL */
    } cases[] = {
        {"healthy", "", NULL},
        {"stopped, with a fresh heartbeat", RUN "state = 'stopped'", "warning no_writer"},
        {"killed", RUN "heartbeat_at = " LONG_AGO, "no_writer: No writer is running: the last fell silent 1h 13m ago"},
        {"failed", RUN "state = 'failed', last_error = 'refused'", "problem failed: The last run failed: refused"},
        {"paused", RUN "state = 'paused', last_error = 'spent'", "warning paused: The run is paused: spent"},
        {"polling", RUN "state = 'polling'", "warning polling"},
        {"a passing fault", RUN "last_error = 'reset'", "warning last_error"},
        {"splits", RUN "splits = 2", "warning splits: 2 transactions"},
        {"a failed object", CASES("state = 'failed', last_error = 'gone'"),
         "problem object_failed: Case has failed: gone"},
        {"a partial object", CASES("state = 'partial'"), "warning partial: Case is"},
        {"a blocker", CASES("blocked_by = 'pid 7'"), "warning blocked: A schema change to Case is waiting: pid 7"},
        {"one unannounced change", CASES("unheard = 1"), NULL},
        {"a deaf stream", CASES("unheard = 2"), "warning unheard"},
        {"one slow object", CASES("synced_until = " LONG_AGO), "problem lag: The lag is 1h 13m"},
        {"retired objects never lag", CASES("state = 'retired', synced_until = " LONG_AGO), NULL},
        {"a first load", CASES("state = 'loading', synced_until = NULL"),
         "problem lag_unknown: The lag is unknown: Case"},
        {"a repair", "INSERT INTO _sfmirror_repair VALUES ('Case', 'a', 'gap', " LONG_AGO ")",
         "warning repairs_queued: 1 row"},
        {"a rejection", REJECT("NULL"), "problem rejected: 1 unresolved rejection of an unknown object: odd"},
        {"a resolved rejection", REJECT(LONG_AGO), NULL},
        {"an old column that nothing uses", RETYPE, NULL},
        {"a view on it", RETYPE ";CREATE VIEW v AS SELECT x__old1 FROM \"case\"", "is used by view v"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        MirrorReport report = report_after(cases[i].changes);
        Status status = status_judge(&report, "m.db", NOW, MINUTES(5));
        Buf found = {0};
        add_diagnostics(&found, "problem", &status.problems);
        add_diagnostics(&found, "warning", &status.warnings);
        if (status.problems.count + status.warnings.count != (cases[i].diagnostic != NULL))
            fail_msg("%s: found:\n%s", cases[i].why, buf_text(&found));
        expect_within(cases[i].why, buf_text(&found), str_of(cases[i].diagnostic).data);
        buf_free(&found);
        status_free(&status);
        mirror_report_free(&report);
    }
}

static const char busy_mirror[] =
    RUN "last_error = 'a \033[2J that is long enough to need a second line on a terminal of eighty columns';"
        "INSERT INTO _sfmirror_request VALUES ('Case', 1, 0);"
        "INSERT INTO _sfmirror_read (number, object, kind, into_empty, allow_mass_delete, rows_read, rows_total) "
        "VALUES (1, 'Case', 'load', 0, 0, 50, 200)";

static void fits_eighty_columns_safely(void **state)
{
    (void)state;
    MirrorReport report = report_after(busy_mirror);
    Status status = status_judge(&report, "m.db", NOW, TIME_NEVER);
    char *text = NULL;
    size_t length = 0;
    Terminal terminal = {.file = open_memstream(&text, &length), .width = 80};
    status_print(&status, STATUS_BRIEF, &terminal);
    fclose(terminal.file);

    expect_within("the slowest object's lag", text, "\nLag        5s\n");
    expect_within("an object's row", text, "\nCase     stream  live          1,234,567       5s  load 25%\n");
    expect_within("the verdict", text, "No problems.\n1 warning:");
    assert_null(strchr(text, '\033'));
    Str rest = {text, length}, line;
    while (str_split(&rest, '\n', &line))
        assert_in_range(line.len, 0, 80);
    free(text);
    status_free(&status);
    mirror_report_free(&report);
}

static void prints_json(void **state)
{
    (void)state;
    MirrorReport report = report_after(busy_mirror);
    Status status = status_judge(&report, "m.db", NOW, TIME_NEVER);
    Buf text = {0};
    Err err;
    Json *document = status_document(&status);
    json_add_document(&text, document);
    json_free(document);
    Json *json = json_parse(buf_str(&text), NULL, &err);
    assert_true(json_is_true(json_get(json, "ok")) && json_is_true(json_get(json, "writer_alive")));
    assert_string_equal(json_text(json_get(json, "state")), "streaming");
    assert_string_equal(json_text(json_get(json, "replay_id")), "42");
    assert_string_equal(json_number(json_get(json, "lag_seconds")), "5.000");
    assert_string_equal(json_number(json_get(json, "reads_queued")), "2");
    assert_true(json_is_null(json_get(json, "commit_at")) && json_is_null(json_get(json, "events_max")));
    assert_string_equal(json_text(json_get(json_first(json_get(json, "warnings")), "code")), "last_error");
    assert_int_equal(json_count(json_get(json, "objects")), 2);
    expect_within("a read's progress", buf_text(&text), "\"reading\":\"load\",\"rows_read\":50,\"rows_total\":200");
    json_free(json);
    buf_free(&text);
    status_free(&status);
    mirror_report_free(&report);
}

static void creates_no_mirror(void **state)
{
    (void)state;
    Loaded loaded;
    assert_true(scratch_load(&loaded, "status --target absent.db", "", ""));
    assert_int_equal(cmd_status(&loaded.settings, NULL, &loaded.err), ERR_TARGET);
    expect_within("the cause", loaded.err.message, "no mirror in absent.db");
    assert_int_equal(access("absent.db", F_OK), -1);
    settings_free(&loaded.settings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tells_problems_from_warnings),
        cmocka_unit_test(fits_eighty_columns_safely),
        cmocka_unit_test(prints_json),
        cmocka_unit_test(creates_no_mirror),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
