/* The column limit, and the ways out of it. */
#include "engine/schema/width.h"

#include "schema/name.h"

/* Leaves room in an error's hint for the words around the names. */
enum { NAMES_MAX_BYTES = 240 };

typedef struct {
    Buf names;
    size_t count, named;
} Droppable;

size_t width_after(const Table *table, const TableFacts *facts, const Plan *plan)
{
    size_t count = facts->columns.count + plan_count(plan, STEP_ADD) + plan_count(plan, STEP_RETYPE);

    for (size_t i = 0; i < table->column_count; i++)
        count += !column_is_retired(&table->columns[i]) && !strlist_has(facts->columns, table->columns[i].name);
    for (size_t i = 0; i < table->companions.count; i++)
        count += !strlist_has(facts->columns, table->companions.items[i].name);
    return count;
}

static void add_if_present(Droppable *droppable, const TableFacts *facts, const char *name)
{
    if (!strlist_has(facts->columns, name))
        return;
    droppable->count++;
    if (droppable->names.len + strlen(name) <= NAMES_MAX_BYTES)
        buf_printf(&droppable->names, "%s%s", droppable->named++ > 0 ? ", " : "", name);
}

static Droppable find_droppable(const Table *table, const TableFacts *facts)
{
    Droppable droppable = {0};
    Arena arena = {0};

    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++) {
        const Column *column = &table->columns[i];

        if (column_is_retired(column))
            add_if_present(&droppable, facts, column->name);
        for (int copy = 1; copy <= column->old_copies; copy++)
            add_if_present(&droppable, facts, shape_old_column_name(column->name, copy, &arena));
    }
    if (droppable.named < droppable.count)
        buf_printf(&droppable.names, " and %zu more (NAME__oldN, or retired in _sfmirror_column)",
                   droppable.count - droppable.named);
    arena_free(&arena);
    return droppable;
}

bool width_check(size_t max_columns, const Table *table, const TableFacts *facts, const Plan *plan, Err *err)
{
    size_t columns = width_after(table, facts, plan);

    if (columns <= max_columns)
        return true;

    Droppable droppable = find_droppable(table, facts);
    err_record(err, ERR_TARGET, SINK_LASTING, "%s needs %zu columns, and the target's limit is %zu in a table",
               table->object, columns, max_columns);
    if (droppable.count > 0)
        err_record_hint(err, "drop columns that are no longer written: %s; or leave new fields out with exclude",
                        buf_text(&droppable.names));
    else
        err_record_hint(err, "leave fields out with the exclude setting, such as exclude = %s.prefix__*",
                        table->object);
    buf_free(&droppable.names);
    return false;
}

bool width_check_name(const Table *table, const TableFacts *facts, Err *err)
{
    if (!facts->exists)
        return true;
    err_record(err, ERR_TARGET, SINK_LASTING, "the target already has a table \"%s\" that sfmirror did not create",
               table->name);
    if (shape_traits(table->shape)->tool)
        return err_hint(err,
                        "if %s left it, take it over with sfmirror backfill --adopt; or mirror %s into another "
                        "target or db_schema",
                        shape_traits(table->shape)->tool, table->object);
    return err_hint(
        err,
        "rename it, as with ALTER TABLE \"%s\" RENAME TO \"%s_old\", or mirror %s into another target or db_schema. "
        "If Fivetran or Heroku Connect left it, set shape and see backfill --adopt",
        table->name, table->name, table->object);
}
