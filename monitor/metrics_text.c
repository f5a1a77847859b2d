/* Writes a snapshot in Prometheus's text format. Its labels are API names or our own words, so need no escaping. */
#include "monitor/metrics_text.h"

#include <assert.h>
#include <inttypes.h>

#include "base/map.h"

#define LONGEST_SILENCE SECONDS(30)

const char *health_of_snapshot(const Snapshot *snapshot)
{
    if (snapshot->target_down)
        return "the target is down";
    if (snapshot->standby)
        return NULL;
    if (snapshot->state == RUN_FAILED)
        return "the run has failed";
    return snapshot->stalled ? "the stream is stalled" : NULL;
}

const char *health_now(const char *last_verdict, Millis snapshot_age)
{
    return !last_verdict && snapshot_age > LONGEST_SILENCE ? "the writer has not reported for 30 s" : last_verdict;
}

typedef struct {
    Buf *out;
    const char *name;
} Family;

static Family family(Buf *out, const char *name, const char *help)
{
    const char *type = str_ends_with(str_of(name), "_total") ? "counter" : "gauge";
    buf_printf(out, "# HELP sfmirror_%s %s\n# TYPE sfmirror_%s %s\n", name, help, name, type);
    return (Family){out, name};
}

static void add_plain(Family metric, double value)
{
    buf_printf(metric.out, "sfmirror_%s %.15g\n", metric.name, value);
}

static void add_labelled(Family metric, const char *label, const char *label_value, double value)
{
    assert(!strpbrk(label_value, "\"\\\n"));
    buf_printf(metric.out, "sfmirror_%s{%s=\"%s\"} %.15g\n", metric.name, label, label_value, value);
}

static void add_of_object(Family metric, const ObjectSnapshot *object, const char *label, const char *label_value,
                          int64_t value)
{
    buf_printf(metric.out, "sfmirror_%s{object=\"%s\",%s=\"%s\"} %" PRId64 "\n", metric.name, object->name, label,
               label_value, value);
}

void metrics_add_process(Buf *out, bool healthy, Millis snapshot_age)
{
    add_labelled(family(out, "build_info", "The running version."), "version", SFMIRROR_VERSION, 1);
    add_plain(family(out, "healthy", "1 while /healthz answers 200."), healthy);
    add_plain(family(out, "snapshot_age_seconds", "Time since the writer last reported these figures."),
              (double)snapshot_age / 1000);
}

static void add_run(Buf *out, const Snapshot *snapshot)
{
    Family state = family(out, "state", "1 for the state that the run is in.");
    for (int i = 0; i < RUN_STATE_COUNT; i++)
        add_labelled(state, "state", run_state_name((RunState)i), (int)snapshot->state == i);
    add_plain(family(out, "stalled", "1 while no subscription is working, or events wait for a slow call to the org."),
              snapshot->stalled);
    if (snapshot->lag != TIME_NONE)
        add_plain(family(out, "lag_seconds", "How far the slowest object is behind."), (double)snapshot->lag / 1000);

    const struct {
        const char *name, *help;
        double value;
    } figures[] = {
        {"events_total", "Events committed to this mirror.", (double)snapshot->events},
        {"transactions_total", "Salesforce transactions committed to this mirror.", (double)snapshot->transactions},
        {"split_transactions_total", "Transactions that went on after their commit.", (double)snapshot->splits},
        {"repairs_total", "Rows repaired from the org.", (double)snapshot->repairs},
        {"rejections_total", "Events or rows that could not be understood or stored.", (double)snapshot->rejections},
        {"schema_changes_total", "Fields added, retyped or retired.", (double)snapshot->schema_changes},
        {"reconnects_total", "Subscriptions made again.", (double)snapshot->reconnects},
        {"repairs_queued", "Rows waiting to be read from the org.", (double)snapshot->repairs_queued},
        {"rejections_unresolved", "Rejections that no read has made good.", (double)snapshot->rejections_unresolved},
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        add_plain(family(out, figures[i].name, figures[i].help), figures[i].value);
}

static void add_allowances(Buf *out, const Snapshot *snapshot)
{
    const char *const names[] = {"api", "events"};
    const Allowance allowances[] = {snapshot->api_allowance, snapshot->event_allowance};
    Family used = family(out, "allowance_used", "How much of a daily allowance the whole org has used.");
    for (size_t i = 0; i < COUNT_OF(allowances); i++)
        if (allowances[i].max > 0)
            add_labelled(used, "allowance", names[i], (double)allowances[i].used);
    Family max = family(out, "allowance_max", "The size of a daily allowance.");
    for (size_t i = 0; i < COUNT_OF(allowances); i++)
        if (allowances[i].max > 0)
            add_labelled(max, "allowance", names[i], (double)allowances[i].max);
}

static void add_objects(Buf *out, const ObjectSnapshot *objects, size_t count)
{
    Family metric = family(out, "object_state", "1 for the state that the object is in.");
    for (size_t i = 0; i < count; i++)
        for (int state = 0; state < OBJECT_STATE_COUNT; state++)
            add_of_object(metric, &objects[i], "state", object_state_name((ObjectState)state),
                          (int)objects[i].state == state);

    metric = family(out, "object_lag_seconds", "How far the object is behind.");
    for (size_t i = 0; i < count; i++)
        if (objects[i].lag != TIME_NONE)
            add_labelled(metric, "object", objects[i].name, (double)objects[i].lag / 1000);

    metric = family(out, "object_events_total", "Events applied, by object and change type.");
    for (size_t i = 0; i < count; i++)
        for (int type = 0; type < CHANGE_TYPE_COUNT; type++)
            add_of_object(metric, &objects[i], "type", change_type_name((ChangeType)type),
                          (int64_t)objects[i].events[type]);

    metric = family(out, "object_audit_finds_total", "Changes that no event announced, found by an audit.");
    for (size_t i = 0; i < count; i++)
        add_labelled(metric, "object", objects[i].name, (double)objects[i].audit_finds);

    metric = family(out, "object_read_rows", "Rows that the read in flight has returned.");
    for (size_t i = 0; i < count; i++)
        if (objects[i].reading)
            add_of_object(metric, &objects[i], "kind", objects[i].reading, objects[i].rows_read);

    metric = family(out, "object_read_expected_rows", "Rows that the read in flight is expected to return.");
    for (size_t i = 0; i < count; i++)
        if (objects[i].reading && objects[i].rows_total >= 0)
            add_of_object(metric, &objects[i], "kind", objects[i].reading, objects[i].rows_total);
}

void metrics_add_snapshot(Buf *out, const Snapshot *snapshot)
{
    add_plain(family(out, "standby", "1 while waiting for another writer to go."), snapshot->standby);
    add_plain(family(out, "target_down", "1 while waiting for the target."), snapshot->target_down);
    if (snapshot->standby || snapshot->target_down)
        return;
    add_run(out, snapshot);
    add_allowances(out, snapshot);
    add_objects(out, snapshot->objects, snapshot->object_count);
}

/* A finding's labels come from the target, where anyone may have written them. */
static void add_escaped(Buf *out, const char *label_value)
{
    for (const char *at = str_of(label_value).data; *at; at++) {
        if (*at == '"' || *at == '\\' || *at == '\n')
            buf_printf(out, "\\%c", *at == '\n' ? 'n' : *at);
        else
            buf_add_char(out, *at);
    }
}

/* Prometheus refuses a series that comes twice, as it would for two findings of one code and object. */
static void add_diagnostics(Family metric, const Diagnostics *diagnostics)
{
    Arena arena = {0};
    Map added = {0};
    Buf line = {0};
    for (size_t i = 0; i < diagnostics->count; i++) {
        line.len = 0;
        buf_printf(&line, "sfmirror_%s{code=\"", metric.name);
        add_escaped(&line, diagnostics->items[i].code);
        buf_add_text(&line, "\",object=\"");
        add_escaped(&line, diagnostics->items[i].object);
        buf_add_text(&line, "\"} 1\n");
        if (!map_get(&added, buf_str(&line)))
            buf_add(metric.out, line.data, line.len);
        map_put(&added, str_of(arena_text(&arena, buf_str(&line))), &diagnostics->items[i]);
    }
    buf_free(&line);
    map_free(&added);
    arena_free(&arena);
}

void metrics_add_lakes(Buf *out, const MirrorReport *report, Millis now)
{
    Family metric = family(out, "lake_lag_seconds", "Time since the lake was last known to equal the mirror.");
    for (size_t i = 0; i < report->lake_count; i++) {
        Millis lag = lake_lag(&report->lakes[i], now);
        if (lag == TIME_NONE)
            continue;
        buf_printf(out, "sfmirror_%s{lake=\"", metric.name);
        add_escaped(out, report->lakes[i].lake);
        buf_printf(out, "\"} %.15g\n", (double)lag / 1000);
    }
}

void metrics_add_findings(Buf *out, const Diagnostics *problems, const Diagnostics *warnings)
{
    add_diagnostics(family(out, "problems", "1 for each problem that status gives."), problems);
    add_diagnostics(family(out, "warnings", "1 for each warning that status gives."), warnings);
}
