#include "engine/startup/stored_state.h"

#include <assert.h>

#include "base/name_map.h"
#include "engine/history/versions_table.h"
#include "engine/reads/tasks.h"
#include "schema/history/versions.h"
#include "state/tables/rows.h"
#include "state/writer.h"

static StoredObject recorded(const Object *object)
{
    StoredObject stored = {.record = &object->record, .contents = STORED_NOTHING, .history = object->versions.record};

    if (tasks_have(object, READ_LOAD))
        stored.contents = STORED_LOADING;
    else if (object_has_table(object))
        stored.contents = object->record.loaded_at == TIME_NONE ? STORED_UNLOADED : STORED_LOADED;
    return stored;
}

/* A few rows may have arrived since it was emptied, so "has any row" is not enough. */
static bool looks_emptied(Sink *sink, const ObjectRecord *record, bool *emptied, Err *err)
{
    enum { SAMPLE = 1000 };
    int64_t expected = record->row_count < SAMPLE ? record->row_count : SAMPLE;
    int64_t found = 0;
    bool ok = expected <= 0 || rows_count_up_to(sink, record->table, expected, &found, err);

    *emptied = 2 * found < expected;
    return ok;
}

/* An excluded column is about to be retired, so it is not missed either. */
static bool is_needed(const FieldFilter *filter, const Table *table, size_t index)
{
    const Column *column = &table->columns[index];

    return !column_is_retired(column) &&
           (index < FIRST_FIELD_COLUMN ||
            filter_allows(filter, table->object, column->field.name, column->field.compound));
}

/* It is nearly always in its own place, which spares a wide table a search for each column. */
static bool has_column(const TableFacts *facts, const Table *table, size_t index)
{
    const char *name = table->columns[index].name;

    return (index < facts->columns.count && text_equal(facts->columns.items[index], name)) ||
           strlist_has(facts->columns, name);
}

static const char *damage_to_definition(const FieldFilter *filter, const Table *table, const TableFacts *facts,
                                        Arena *arena)
{
    if (!facts->exists || facts->replaced)
        return facts->exists ? "was replaced" : "was dropped";
    for (size_t i = 0; i < table->column_count; i++)
        if (!has_column(facts, table, i) && is_needed(filter, table, i))
            return arena_printf(arena, "has lost its column \"%s\"", table->columns[i].name);
    for (size_t i = 0; i < table->companions.count; i++)
        if (!strlist_has(facts->columns, table->companions.items[i].name))
            return arena_printf(arena, "has lost its column \"%s\"", table->companions.items[i].name);
    return NULL;
}

static bool survey(Sink *sink, Arena *arena, StoredObject *stored, Err *err)
{
    const Table *table = stored->record->table;

    if (!sink_survey(sink, table->name, arena, &stored->survey, err))
        return false;

    const SurveyedColumn *key = survey_find(&stored->survey, table->columns[COLUMN_ID].name);
    bool has_ids = key && (key->field_types & field_type_bit(TYPE_ID)) && stored->survey.is_alterable;
    return !has_ids || adopted_count_id_faults(sink, table, &stored->id_faults, err);
}

/* While rows are in doubt, it may rightly have no versions yet. */
static bool versions_look_emptied(Sink *sink, const ObjectRecord *record, const Table *layout, bool *emptied, Err *err)
{
    int64_t found = 1;
    bool has_doubts = false;
    bool ok = (record->row_count <= 0 || rows_count_up_to(sink, layout, 1, &found, err)) &&
              (found > 0 || doubts_exist(sink, layout->object, &has_doubts, err));

    *emptied = found == 0 && !has_doubts;
    return ok;
}

static bool inspect_versions(Mirror *mirror, Arena *arena, StoredObject *stored, Err *err)
{
    const Table *table = stored->record->table;
    const char *name = versions_table_name(&stored->history, table, arena);
    bool emptied = false;

    if (!history_is_wanted(mirror->options, &stored->history, table->object))
        return true;
    if (!sink_inspect(mirror->sink, name, stored->history.table_identity, arena, &stored->versions_facts, err))
        return false;
    if (!stored->history.is_on)
        return true;

    Table *layout = versions_layout(table, name, stored->versions_facts.columns);
    stored->versions_damage = damage_to_definition(&(FieldFilter){0}, layout, &stored->versions_facts, arena);

    bool ok = stored->versions_damage || versions_look_emptied(mirror->sink, stored->record, layout, &emptied, err);
    if (emptied)
        stored->versions_damage = "was emptied";
    table_free(layout);
    return ok;
}

/* The facts of a whole org's tables are held at once, so they borrow the names that the table has already. */
static bool inspect_table(Sink *sink, const ObjectRecord *record, Arena *arena, TableFacts *facts, Err *err)
{
    const Table *table = record->table;
    Arena scratch = {0};
    bool ok = sink_inspect(sink, table->name, record->table_identity, &scratch, facts, err);
    const char **names = (const char **)arena_calloc(arena, facts->columns.count, sizeof *names);

    for (size_t i = 0; ok && i < facts->columns.count; i++) {
        size_t column = table_find_by_name(table, facts->columns.items[i]);

        names[i] = column == NO_COLUMN ? arena_strdup(arena, facts->columns.items[i]) : table->columns[column].name;
    }
    facts->columns.items = names;
    facts->identity = arena_strdup(arena, facts->identity);
    arena_free(&scratch);
    return ok;
}

bool stored_object_inspect(Mirror *mirror, const Object *object, Arena *arena, StoredObject *stored, Err *err)
{
    const ObjectRecord *record = &object->record;
    bool emptied = false;

    *stored = recorded(object);
    if (!inspect_table(mirror->sink, record, arena, &stored->facts, err) ||
        !inspect_versions(mirror, arena, stored, err))
        return false;
    if (stored->contents == STORED_NOTHING)
        return !stored_object_is_adopted(stored, mirror->options) || survey(mirror->sink, arena, stored, err);
    stored->damage = damage_to_definition(&mirror->options->filter, record->table, &stored->facts, arena);
    if (!stored->damage && !looks_emptied(mirror->sink, record, &emptied, err))
        return false;
    if (emptied)
        stored->damage = "was emptied";
    return true;
}

static void add_new_objects(Mirror *mirror, const OrgFacts *org_facts)
{
    NameMap known = {0};

    for (size_t i = 0; i < mirror->object_count; i++)
        name_map_put(&known, mirror->objects[i]->record.table->object, mirror->objects[i]);
    for (size_t i = 0; i < org_facts->count; i++) {
        const ObjectFacts *object = &org_facts->objects[i];

        if (object->describe && !name_map_get(&known, object->name))
            name_map_put(&known, object->name, mirror_add(mirror, object->name));
    }
    name_map_free(&known);
}

/* A run of a few objects leaves the other tables alone, unless it moves the whole mirror to another org. */
static bool will_be_written(const Mirror *mirror, const NameMap *wanted, const ObjectRecord *record)
{
    return name_map_get(wanted, record->table->object) || (mirror->options->new_org && record->state != OBJECT_RETIRED);
}

bool stored_state_gather(Mirror *mirror, const OrgFacts *org_facts, StoredState *state, Err *err)
{
    NameMap wanted = org_facts ? org_facts_by_name(org_facts) : (NameMap){0};
    WriterRecord writer = {0};

    assert(mirror->sink);
    if (org_facts)
        add_new_objects(mirror, org_facts);
    *state = (StoredState){.checkpoint = &mirror->checkpoint,
                           .shape = mirror->shape,
                           .count = mirror->object_count,
                           .max_columns = mirror->sink->max_columns};
    state->objects = arena_calloc(&state->arena, state->count, sizeof *state->objects);

    bool ok = writer_load(mirror->sink, &state->arena, &writer, err);
    state->had_soft_deletes = text_equal(writer.deletes, "soft");
    for (size_t i = 0; ok && i < state->count; i++) {
        const Object *object = mirror->objects[i];

        state->objects[i] = recorded(object);
        if (will_be_written(mirror, &wanted, &object->record))
            ok = stored_object_inspect(mirror, object, &state->arena, &state->objects[i], err);
    }
    name_map_free(&wanted);
    return ok;
}

void stored_state_free(StoredState *state)
{
    arena_free(&state->arena);
    *state = (StoredState){0};
}
