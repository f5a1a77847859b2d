/* Checks of the target, and what the next run would do to it. */
#include <strings.h>

#include "cli/check/check.h"
#include "cli/target_name.h"
#include "engine/schema/width.h"
#include "engine/stream/spool.h"
#include "schema/joined.h"
#include "state/rows.h"

/* Lists of objects, or of Object.Field. */
typedef struct {
    Buf loaded, reloaded, retired, columns_loaded, columns_retired, excluded, joined;
} Forecast;

void check_target(Checker *checker)
{
    SinkOptions options = settings_sink_options(checker->settings, checker->stop);
    Buf label = {0};
    Err err = {0};

    checker->sink = sink_label(&options, &label, &err) ? sink_open(&options, SINK_READER, &err) : NULL;
    bool may_write = checker->sink && sink_check_rights(checker->sink, &err);
    if (checker->sink && !may_write)
        check_report_err(checker, "target", &err, NULL);

    bool readable = checker->sink && checkpoint_load(checker->sink, SOURCE_ORG, &checker->checkpoint, &err) &&
                    objects_load(checker->sink, &checker->records, &checker->record_count, &err);
    if (readable && may_write)
        check_report(checker, CHECK_OK, "target", NULL, "%s is writable, and holds %s", buf_text(&label),
                     checker->sink->has_mirror ? "a mirror" : "no mirror yet");
    const char *kind = readable ? target_name_suggests(options.target) : NULL;
    if (kind)
        check_report(checker, CHECK_WARNING, "target", TARGET_NAME_FIX,
                     "%s will be a SQLite file, though its name suggests %s", options.target, kind);
    if (!readable) {
        check_report_err(checker, "target", &err, "check `target`, and that the database is running");
        sink_close(checker->sink);
        checker->sink = NULL;
    }
    buf_free(&label);
}

void check_temporary_folder(Checker *checker)
{
    Err err = {0};

    if (!spool_probe(&err))
        check_report_err(checker, "TMPDIR", &err, NULL);
}

void check_org_identity(Checker *checker)
{
    const char *stored = checker->checkpoint.org_id, *id = org_id(checker->org);

    if (stored && !is_same_org(stored, id))
        check_report(checker, CHECK_FAILED, "target",
                     arena_printf(&checker->arena,
                                  "check `url` and `target`; after a sandbox refresh, run `sfmirror backfill --new-org "
                                  "%s`",
                                  id),
                     "the mirror is of org %s, but the login is to org %s", stored, id);
}

static const ObjectRecord *find_record(const Checker *checker, const char *object)
{
    for (size_t i = 0; i < checker->record_count; i++)
        if (strcasecmp(checker->records[i].table->object, object) == 0)
            return &checker->records[i];
    return NULL;
}

static bool allows(const Checker *checker, const Table *table, const Field *field)
{
    return filter_allows(&checker->engine.filter, table->object, field->name, field->compound);
}

static void add_field(Checker *checker, Buf *list, const Table *table, const Field *field)
{
    check_list_add(list, arena_printf(&checker->arena, "%s.%s", table->object, field->name));
}

static void forecast_exclusions(Checker *checker, const Table *table, Forecast *forecast)
{
    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++)
        if (!allows(checker, table, &table->columns[i].field) && !table->columns[i].cleared)
            add_field(checker, &forecast->excluded, table, &table->columns[i].field);
}

static void forecast_joined_texts(Checker *checker, const Table *table, const Describe *describe, Forecast *forecast)
{
    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++)
        if (!table->columns[i].cleared &&
            joined_excluded_part(&checker->engine.filter, describe, table->columns[i].field.name))
            add_field(checker, &forecast->joined, table, &table->columns[i].field);
}

/* `forecast` is NULL for a table that is to be loaded whole. */
static void forecast_columns(Checker *checker, const Table *table, const TableFacts *facts, const Describe *describe,
                             Forecast *forecast)
{
    Plan plan = plan_make(table, describe, &checker->engine.filter, true);
    Err err = {0};

    if (!width_check(checker->sink, table, facts, &plan, &err))
        check_report_err(checker, "target", &err, NULL);
    for (size_t i = 0; forecast && i < plan.count; i++) {
        const Step *step = &plan.steps[i];

        if (step->kind != STEP_ANNOTATE && joined_filter_allows(&checker->engine.filter, describe, &step->field))
            add_field(checker, step->kind == STEP_RETIRE ? &forecast->columns_retired : &forecast->columns_loaded,
                      table, &step->field);
    }
    plan_free(&plan);
}

static bool forecast_new_object(Checker *checker, const Describe *describe, Forecast *forecast, Err *err)
{
    Table *table = table_new(describe->name);
    TableFacts facts = {0};
    bool ok = sink_inspect(checker->sink, table->name, NULL, &checker->arena, &facts, err);

    if (ok && facts.exists)
        check_report(checker, CHECK_FAILED, "target",
                     arena_printf(&checker->arena,
                                  "move it aside with ALTER TABLE \"%s\" RENAME TO \"%s_old\"; or choose another "
                                  "`db_schema` or `target`",
                                  table->name, table->name),
                     "%s needs the table name %s, which belongs to something that sfmirror did not create",
                     describe->name, table->name);
    else
        check_list_add(&forecast->loaded, describe->name);
    forecast_columns(checker, table, &(TableFacts){0}, describe, NULL);
    table_free(table);
    return ok;
}

static bool forecast_known_object(Checker *checker, const ObjectRecord *record, const Describe *describe,
                                  Forecast *forecast, Err *err)
{
    const Table *table = record->table;
    TableFacts facts = {0};
    int64_t rows = 0;

    if (!sink_inspect(checker->sink, table->name, record->table_identity, &checker->arena, &facts, err))
        return false;
    bool intact = facts.exists && !facts.replaced;
    if (intact && !rows_count_up_to(checker->sink, table, 1, &rows, err))
        return false;

    bool lost = !intact || (rows == 0 && record->row_count > 0);
    bool unloaded = record->loaded_at == TIME_NONE || record->state == OBJECT_LOADING ||
                    record->state == OBJECT_PARTIAL || record->state == OBJECT_RETIRED;
    if (lost || unloaded)
        check_list_add(lost ? &forecast->reloaded : &forecast->loaded, table->object);
    forecast_joined_texts(checker, table, describe, forecast);
    forecast_columns(checker, table, &facts, describe, lost || unloaded ? NULL : forecast);
    return true;
}

static const ObjectFacts *find_object_facts(const OrgFacts *org_facts, const char *object)
{
    for (size_t i = 0; i < org_facts->count; i++)
        if (strcasecmp(org_facts->objects[i].name, object) == 0)
            return &org_facts->objects[i];
    return NULL;
}

static bool make_forecast(Checker *checker, Forecast *forecast, Err *err)
{
    for (size_t i = 0; i < checker->org_facts.count; i++) {
        const Describe *describe = checker->org_facts.objects[i].describe;
        const ObjectRecord *record = find_record(checker, checker->org_facts.objects[i].name);

        if (describe && !(record ? forecast_known_object(checker, record, describe, forecast, err)
                                 : forecast_new_object(checker, describe, forecast, err)))
            return false;
    }
    for (size_t i = 0; i < checker->record_count; i++) {
        const ObjectRecord *record = &checker->records[i];
        const ObjectFacts *object = find_object_facts(&checker->org_facts, record->table->object);

        if (!object && checker->org_facts.complete && record->state != OBJECT_RETIRED)
            check_list_add(&forecast->retired, record->table->object);
        forecast_exclusions(checker, record->table, forecast);
    }
    return true;
}

static bool check_deletes(Checker *checker, Err *err)
{
    WriterRecord writer = {0};

    if (checker->sink->has_mirror && !writer_load(checker->sink, &checker->arena, &writer, err))
        return false;
    if (text_equal(writer.deletes, "soft") && !checker->engine.soft_deletes)
        check_report(checker, CHECK_FAILED, "next run",
                     "run once with --allow-mass-delete to remove them, or set `deletes = soft` again",
                     "would stop rather than remove the rows that are flagged as deleted");
    return true;
}

static bool changes_stream(const Checker *checker)
{
    const Checkpoint *checkpoint = &checker->checkpoint;

    return checkpoint->replay_id && (!text_equal(checkpoint->transport, transport_name(checker->engine.transport)) ||
                                     !text_equal(checkpoint->channel, checker->engine.channel));
}

void check_next_run(Checker *checker)
{
    Forecast forecast = {0};
    Err err = {0};
    const struct {
        Buf *names;
        CheckResult result;
        const char *before, *after, *fix;
    } lines[] = {
        {&forecast.loaded, CHECK_OK, "would load ", "", NULL},
        {&forecast.columns_loaded, CHECK_OK, "would load the fields ", "", NULL},
        {&forecast.reloaded, CHECK_WARNING, "would load ", " again: the table was dropped, emptied or replaced", NULL},
        {&forecast.retired, CHECK_WARNING, "would retire ", ", keeping the table as it is",
         "to go on mirroring it, list it in `objects`"},
        {&forecast.columns_retired, CHECK_WARNING, "would retire the fields ", ", which the user no longer sees",
         "unless they were deleted, give the user Read on them in Setup > Permission Sets > Object Settings"},
        {&forecast.joined, CHECK_WARNING, "would keep the stored values of ", ", which hold an excluded part",
         "run once with --clear-excluded to clear them"},
        {&forecast.excluded, CHECK_FAILED, "would stop rather than clear ", ", stored before and now excluded",
         "run once with --clear-excluded to clear the values, or change `include` and `exclude` back"},
    };
    int64_t failures_before = checker->tally[CHECK_FAILED];
    bool ok = make_forecast(checker, &forecast, &err) && check_deletes(checker, &err);
    bool any = checker->tally[CHECK_FAILED] > failures_before;

    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        if (ok && lines[i].names->len > 0) {
            check_report(checker, lines[i].result, "next run", lines[i].fix, "%s%s%s", lines[i].before,
                         buf_text(lines[i].names), lines[i].after);
            any = true;
        }
        buf_free(lines[i].names);
    }
    if (!ok)
        check_report_err(checker, "next run", &err, NULL);
    else if (changes_stream(checker))
        check_report(checker, CHECK_OK, "next run", NULL,
                     "would clear the replay id and catch up, as the transport or channel has changed");
    else if (!any)
        check_report(checker, CHECK_OK, "next run", NULL, "has nothing to load, retire or clear");
}
