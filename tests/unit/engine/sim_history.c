#include "sim_history.h"

#include "base/log.h"
#include "sim_privacy.h"
#include "sim_settings.h"
#include "sinks/portable_sql.h"

/* A version's cells. The fields are those that events keep current, and no column load amends. */
enum { NUMBER, VALID_FROM, VALID_TO, CHANGE, KEY, IS_DELETED, FIRST_FIELD, FIELDS = SIM_LONG_TEXT + 1 };

typedef struct {
    Sim *sim;
    int object, record;
    const char *id, *table;
    QueryResult versions;
    Arena *arena;
} Past;

static const char *const *version_at(const Past *past, size_t index)
{
    return past->versions.cells + index * past->versions.column_count;
}

static const SimRecord *state_at(const Past *past, size_t index)
{
    return &past->sim->org.history[index].records[past->object][past->record];
}

static bool is_from_read(const char *const *version)
{
    return text_equal(version[CHANGE], "load") || text_equal(version[CHANGE], "read") ||
           text_equal(version[CHANGE], "leave");
}

static void check_joined(const Past *past)
{
    for (size_t i = 0; i < past->versions.row_count; i++) {
        const char *const *version = version_at(past, i);
        const char *next_from = i + 1 < past->versions.row_count ? version_at(past, i + 1)[VALID_FROM] : NULL;

        if (cell_number(version[NUMBER]) != (int64_t)i + 1 || !text_equal(version[VALID_TO], next_from) ||
            (next_from && cell_time(next_from) < cell_time(version[VALID_FROM])))
            sim_fail(past->sim, "%s has a hole or an overlap at version %zu", past->id, i + 1);
    }
}

/* The deleted flag and the fields before `end`, for a SELECT. */
static const char *column_list(const Past *past, SimField end)
{
    const Shape *shape = sim_shape(past->sim);
    const char *list = shape_fixed_column(shape, COLUMN_IS_DELETED)->name;

    for (SimField field = 0; field < end; field++)
        if (sim_state_shows(&past->sim->org.state, field))
            list = arena_printf(past->arena, "%s, %s", list,
                                shape_column_name(shape, SIM_FIELD_NAMES[field], 1, past->arena));
    return list;
}

static const char *select_live(const Past *past, const char *suffix)
{
    const Shape *shape = sim_shape(past->sim);

    return arena_printf(past->arena, "SELECT %s, %s FROM \"%s%s\" WHERE %s = '%s' AND NOT %s",
                        column_list(past, SIM_FIELD_COUNT), shape_column_name(shape, "SystemModstamp", 1, past->arena),
                        past->table, suffix, shape_fixed_column(shape, COLUMN_ID)->name, past->id,
                        shape_fixed_column(shape, COLUMN_IS_DELETED)->name);
}

static void check_open_version(const Past *past)
{
    const char *row = select_live(past, "");
    const char *open = arena_printf(past->arena, "%s AND _valid_to IS NULL", select_live(past, "__versions"));
    const char *sql = arena_printf(
        past->arena, "SELECT (SELECT count(*) FROM (%s EXCEPT %s) AS a) + (SELECT count(*) FROM (%s EXCEPT %s) AS b)",
        row, open, open, row);

    if (sim_count(past->sim, sql) != 0)
        sim_fail(past->sim, "the open version of %s differs from its row", past->id);
}

static bool shows(const Past *past, const char *const *version, size_t state)
{
    const SimRecord *record = state_at(past, state);

    /* Why a row went while history was off is not known. */
    bool may_have_left =
        text_equal(version[CHANGE], "leave") ||
        (past->sim->was_history_off && text_equal(version[CHANGE], "read") && record->life == SIM_LIVE);

    /* A record that a filter turns out may be deleted by then, or not. */
    if (cell_bool(version[IS_DELETED]) && may_have_left)
        return past->sim->was_filtered[past->object] && record->life != SIM_UNBORN &&
               (past->sim->were_filters_changed || !sim_settings_admit(past->sim, past->object, record));
    if (cell_bool(version[IS_DELETED]) || record->life != SIM_LIVE)
        return cell_bool(version[IS_DELETED]) && record->life > SIM_LIVE;
    for (int field = 0; field < FIELDS; field++) {
        Raw value = sim_value(&past->sim->org.state, (SimField)field, record->values[field], past->arena);

        if (!str_equal(str_of(version[FIRST_FIELD + field]),
                       sim_privacy_stored_text(past->sim, (SimField)field, value, past->arena)))
            return false;
    }
    return true;
}

/* The state that an event's transaction left. */
static size_t state_of_key(const char *key)
{
    return (size_t)cell_number(key + strlen("key-"));
}

/* The latest state that can have come while the version was open, when the load of a replaced field would amend it. */
static size_t last_state_of(const Past *past, size_t index)
{
    if (index + 1 == past->versions.row_count || is_from_read(version_at(past, index + 1)))
        return past->sim->org.history_count - 1;
    return state_of_key(version_at(past, index + 1)[KEY]);
}

/* A slow transaction is committed in parts. If the position is lost between them, the rest is never announced. And a
 * doubt that ends between them keeps the row as it then is. */
static bool may_lack_its_rest(const Past *past, size_t index)
{
    const char *const *version = version_at(past, index);

    if (!version[KEY] || !past->sim->org.history[state_of_key(version[KEY])].came_slowly)
        return false;
    return is_from_read(version) || index + 1 == past->versions.row_count || is_from_read(version_at(past, index + 1));
}

/* A change that no event announced spoils the versions up to the read that finds it. */
static bool may_lack_a_change(const Past *past, size_t index, size_t last_read)
{
    return state_at(past, last_state_of(past, index))->unannounced_changes !=
           state_at(past, last_read)->unannounced_changes;
}

/* An older event that comes after that read undoes what it found, until another read finds it again. */
static bool is_undone_until_a_read(const Past *past, size_t index)
{
    for (size_t later = index + 1; later < past->versions.row_count; later++)
        if (is_from_read(version_at(past, later)))
            return past->sim->was_overtaken[past->object][past->record];
    return false;
}

/* When history is turned on, only its stamp can tell that a read has put a row ahead of the stream. */
static bool is_behind_an_unstamped_read(const Past *past, size_t index, size_t last_read)
{
    const char *key = version_at(past, index)[KEY];

    return past->sim->was_history_off && key && state_of_key(key) < last_read &&
           state_at(past, state_of_key(key))->stamp == state_at(past, last_read)->stamp;
}

static void check_true(const Past *past)
{
    const SimOrg *org = &past->sim->org;
    size_t shown = 0;
    size_t last_read = 0;

    for (size_t i = 0; i < past->versions.row_count; i++) {
        const char *const *version = version_at(past, i);
        size_t state = is_from_read(version) ? shown : state_of_key(version[KEY]);
        size_t last = is_from_read(version) ? org->history_count - 1 : state;
        bool may_be_untrue = may_lack_its_rest(past, i) || may_lack_a_change(past, i, last_read);

        while (state <= last && !shows(past, version, state))
            state++;
        if (state <= last && state >= shown) {
            /* One that is untrue may equal a later state by chance. */
            shown = may_be_untrue ? shown : state;
            last_read = is_from_read(version) ? state : last_read;
        } else if (!may_be_untrue && !is_undone_until_a_read(past, i) &&
                   !is_behind_an_unstamped_read(past, i, last_read)) {
            sim_fail(past->sim, "%s never was as its version %zu (%s) says", past->id, i + 1, version[CHANGE]);
        }
    }
}

static bool has_changed(const SimRecord *before, const SimRecord *after)
{
    return (before->life == SIM_LIVE) != (after->life == SIM_LIVE) ||
           (before->life == SIM_UNBORN) != (after->life == SIM_UNBORN) ||
           memcmp(before->values, after->values, FIELDS * sizeof *before->values) != 0;
}

static void check_complete(const Past *past, size_t first_state)
{
    for (size_t state = first_state; state < past->sim->org.history_count; state++) {
        int found = 0;

        for (size_t i = 0; i < past->versions.row_count; i++)
            found += !is_from_read(version_at(past, i)) && state_of_key(version_at(past, i)[KEY]) == state;
        if (found != has_changed(state_at(past, state - 1), state_at(past, state)))
            sim_fail(past->sim, "transaction %zu gave %s %d versions", state, past->id, found);
    }
}

static Past past_of(Sim *sim, int place, Arena *arena)
{
    Past past = {.sim = sim, .object = place / SIM_RECORDS, .record = place % SIM_RECORDS, .arena = arena};
    Err err;

    past.id = sim_id(past.object, past.record, arena);
    past.table = shape_table_name(sim_shape(sim), SIM_OBJECT_NAMES[past.object], 1, arena);

    const char *sql =
        arena_printf(arena,
                     "SELECT _version, _valid_from, _valid_to, _change, _transaction_key, %s, _changed"
                     " FROM %s__versions WHERE %s = $1 ORDER BY _version",
                     column_list(&past, SIM_EXTRA), past.table, shape_fixed_column(sim_shape(sim), COLUMN_ID)->name);
    if (!sink_query(sim->sink.real, QUERY(sql, past.id), arena, &past.versions, &err))
        sim_fail(sim, "%s", err.message);
    return past;
}

static void log_past(const Past *past)
{
    for (size_t i = 0; i < past->sim->org.history_count; i++) {
        const SimRecord *state = state_at(past, i);

        if (i == 0 || has_changed(state_at(past, i - 1), state))
            log_debug("%s after key-%zu: life %d, values %d %d %d, %d unannounced", past->id, i, (int)state->life,
                      state->values[SIM_AMOUNT], state->values[SIM_NOTE], state->values[SIM_LONG_TEXT],
                      (int)state->unannounced_changes);
    }
    for (size_t i = 0; i < past->versions.row_count; i++) {
        const char *line = past->id;

        for (size_t cell = 0; cell < past->versions.column_count; cell++)
            line = arena_printf(past->arena, "%s | %s", line, str_of(version_at(past, i)[cell]).data);
        log_debug("%s", line);
    }
}

void sim_history_check(Sim *sim)
{
    Arena arena = {0};

    for (int place = 0; place < sim->org.object_count * SIM_RECORDS; place++) {
        Past past = past_of(sim, place, &arena);

        log_past(&past);
        check_joined(&past);
        check_open_version(&past);
        check_true(&past);
    }
    arena_free(&arena);
}

void sim_history_check_complete(Sim *sim, size_t first_state)
{
    Arena arena = {0};

    for (int place = 0; place < sim->org.object_count * SIM_RECORDS; place++) {
        Past past = past_of(sim, place, &arena);

        check_complete(&past, first_state);
    }
    arena_free(&arena);
}
