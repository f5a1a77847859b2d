/* Reads the simulated mirror with plain SQL, and compares it with the org. */
#include "sim.h"

#include "sim_privacy.h"
#include "sim_settings.h"
#include "sinks/portable_sql.h"

int64_t sim_count(Sim *sim, const char *sql)
{
    int64_t count = -1;
    Err err;

    if (sim->sink.real->has_mirror && !sql_number(sim->sink.real, PLAIN_QUERY(sql), &count, &err))
        sim_fail(sim, "%s", err.message);
    return count;
}

const Shape *sim_shape(const Sim *sim)
{
    return sim->options.shape ? sim->options.shape : shape_default();
}

static bool is_compared(const Sim *sim, SimField field, SimField last_field)
{
    return field <= last_field && sim_state_shows(&sim->org.state, field);
}

static bool read_table(Sim *sim, int object, SimField last_field, Arena *arena, SimMirror *mirror)
{
    const char *table = shape_table_name(sim_shape(sim), SIM_OBJECT_NAMES[object], 1, arena);
    const char *key = shape_fixed_column(sim_shape(sim), COLUMN_ID)->name;
    const char *sql = arena_printf(arena, "SELECT %s", key);
    TableFacts facts = {0};
    QueryResult rows = {0};
    Err err;

    if (!sink_inspect(sim->sink.real, table, NULL, arena, &facts, &err))
        return false;
    for (SimField field = 0; field < SIM_FIELD_COUNT; field++) {
        const char *column = is_compared(sim, field, last_field)
                                 ? shape_column_name(sim_shape(sim), SIM_FIELD_NAMES[field], 1, arena)
                                 : key;

        if (!strlist_has(facts.columns, column))
            return false;
        sql = arena_printf(arena, "%s, %s", sql, column);
    }
    sql = arena_printf(arena, "%s FROM \"%s\"", sql, table);
    if (sim->options.soft_deletes)
        sql = arena_printf(arena, "%s WHERE NOT %s", sql, shape_fixed_column(sim_shape(sim), COLUMN_IS_DELETED)->name);
    if (!sink_query(sim->sink.real, PLAIN_QUERY(sql), arena, &rows, &err))
        return false;
    for (int record = 0; record < SIM_RECORDS; record++)
        mirror->erased[object][record] = sim_privacy_is_erased(sim, object, record);
    for (size_t i = 0; i < rows.row_count; i++) {
        const char *const *cells = rows.cells + i * rows.column_count;
        int record = cells[0][14] - '0';

        mirror->live[object][record] = true;
        memcpy(mirror->values[object][record], cells + 1, sizeof mirror->values[object][record]);
    }
    return true;
}

bool sim_mirror_read(Sim *sim, SimField last_field, Arena *arena, SimMirror *mirror)
{
    *mirror = (SimMirror){0};
    for (int object = 0; object < sim->org.object_count; object++)
        if (!read_table(sim, object, last_field, arena, mirror))
            return false;
    return true;
}

const char *sim_mirror_differs(const Sim *sim, const SimMirror *mirror, const SimState *state, SimField last_field,
                               Arena *arena)
{
    for (int object = 0; object < sim->org.object_count; object++) {
        for (int index = 0; index < SIM_RECORDS; index++) {
            const SimRecord *record = &state->records[object][index];
            bool is_stored = mirror->live[object][index];

            if (is_stored !=
                (record->life == SIM_LIVE && !mirror->erased[object][index] && sim_settings_admit(sim, object, record)))
                return arena_printf(arena, "%s is %s", sim_id(object, index, arena), is_stored ? "extra" : "missing");
            for (SimField field = 0; is_stored && field < SIM_FIELD_COUNT; field++) {
                const char *stored = mirror->values[object][index][field];
                Str expected =
                    sim_privacy_stored_text(sim, field, sim_value(state, field, record->values[field], arena), arena);

                if (is_compared(sim, field, last_field) && !str_equal(str_of(stored), expected))
                    return arena_printf(arena, "%s has %s = %s, not %s", sim_id(object, index, arena),
                                        SIM_FIELD_NAMES[field], stored ? stored : "null", expected.data);
            }
        }
    }
    return NULL;
}
