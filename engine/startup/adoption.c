#include "engine/startup/adoption.h"

#include "base/log.h"
#include "base/text/count.h"
#include "engine/reads/tasks.h"
#include "engine/startup/adoption_plan.h"
#include "state/tables/rows.h"

#define NOTICE_UNSENT_ROWS "unsent_rows"

bool adoption_check_plan(const StartupPlan *plan, Err *err)
{
    int64_t count = 0;

    for (size_t i = 0; i < plan->problem_count; i++) {
        if (plan->problems[i].kind == PROBLEM_NOT_ADOPTABLE) {
            log_err(LOG_ERROR, &plan->problems[i].reason);
            count++;
        }
    }
    if (count == 0)
        return true;
    err_record(err, ERR_USAGE, 0, "no table was adopted and nothing was changed, because of the %lld problem%s above",
               (long long)count, plural(count));
    return err_hint(err, "put that right and run it again; sfmirror check --adopt looks without changing anything");
}

static bool take_table(Mirror *mirror, ObjectRecord *record, Arena *arena, Err *err)
{
    const Table *table = record->table;
    TableFacts facts = {0};
    int64_t live = 0;

    if (!sink_evolve(mirror->sink, &(Ddl){.kind = DDL_ADOPT, .table = table}, err) ||
        !adopted_align_rows(mirror->sink, table, err) ||
        !sink_inspect(mirror->sink, table->name, NULL, arena, &facts, err))
        return false;
    xreplace(&record->table_identity, facts.identity);
    return rows_count(mirror->sink, table, &record->row_count, &live, err) && columns_save(mirror->sink, table, err);
}

bool adoption_take_table(Mirror *mirror, Object *object, const Describe *describe, Err *err)
{
    ObjectRecord *record = &object->record;
    Table *table = adoption_table(record->table, describe, &mirror->options->filter);
    Arena arena = {0};

    table_free(record->table);
    record->table = table;

    bool ok = mirror_begin(mirror, err) && take_table(mirror, record, &arena, err);
    arena_free(&arena);
    if (!ok)
        return err_wrap(err, "adopting the table of %s", table->object);
    object_note_table(object);
    object_distrust_events(mirror, object);
    log_info("adopting the table \"%s\", with %lld row%s of %s", table->name, (long long)record->row_count,
             plural(record->row_count), table->object);
    return true;
}

bool adoption_clear_columns(Mirror *mirror, Object *object, StrList columns, Err *err)
{
    const Table *table = object->record.table;

    for (size_t i = 0; i < columns.count; i++) {
        if (!rows_clear_column(mirror->sink, table, columns.items[i], err))
            return false;
        log_info("cleared %s.%s, whose field the settings leave out or hash", table->name, columns.items[i]);
    }
    object->record.purged_at = mirror->sink->commit_time;
    mirror->owes_scrub = true;
    return true;
}

bool adoption_report_unsent(Mirror *mirror, const Object *object, Err *err)
{
    const Table *table = object->record.table;
    int64_t count = 0;

    if (!shape_traits(table->shape)->tool)
        return true;
    if (!adopted_count_unsent(mirror->sink, table, &count, err))
        return false;
    if (count == 0) {
        notices_clear(mirror->notices, NOTICE_UNSENT_ROWS, table->object);
        return true;
    }

    Arena arena = {0};
    notices_raise(
        mirror->notices,
        (Notice){.code = NOTICE_UNSENT_ROWS,
                 .object = table->object,
                 .message = arena_printf(&arena, "The table %s has %lld row%s with no %s, never sent to Salesforce",
                                         table->name, (long long)count, plural(count), table->columns[COLUMN_ID].name),
                 .hint = "sfmirror leaves such rows alone. Create them in Salesforce if they are wanted, and "
                         "delete them here."});
    arena_free(&arena);
    return true;
}
