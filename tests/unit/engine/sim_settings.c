#include "sim_settings.h"

#include "base/log.h"
#include "sim_privacy.h"

enum { LARGEST_VALUE = 11 };

typedef struct {
    const char *text;
    SimField field;
    unsigned matching; /* a bit for each value; 0 is null */
} Condition;

static const Condition CONDITIONS[] = {
    {"Amount__c < 4", SIM_AMOUNT, 0x00e},
    {"Amount__c = null OR Amount__c > 2", SIM_AMOUNT, 0xff9},
    {"Note__c != 'text 2'", SIM_NOTE, 0xffb},
    {"Formula__c < 7", SIM_FORMULA, 0x07e},
};

static const Condition *condition_named(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(CONDITIONS); i++)
        if (text_equal(text, CONDITIONS[i].text))
            return &CONDITIONS[i];
    return NULL;
}

static const char *condition_of(const Sim *sim, int object)
{
    return row_condition_of(sim->options.filter.where, SIM_OBJECT_NAMES[object]);
}

void sim_settings_draw_filters(Sim *sim, SimField last_field)
{
    const char *setting = "";
    Err err;

    sim->last_filtered_field = last_field;
    for (int object = 0; object < sim->org.object_count; object++) {
        size_t drawn = (size_t)sim_random(sim, COUNT_OF(CONDITIONS) + 1);

        if (drawn < COUNT_OF(CONDITIONS) && CONDITIONS[drawn].field <= last_field) {
            setting = arena_printf(&sim->arena, "%s%s%s(%s)", setting, *setting ? ", " : "", SIM_OBJECT_NAMES[object],
                                   CONDITIONS[drawn].text);
            sim->was_filtered[object] = true;
        }
    }
    log_debug("where = %s", setting);
    sim->options.filter.where = (RowFilters){0};
    if (*setting && !row_filters_parse(setting, &sim->arena, &sim->options.filter.where, &err))
        sim_fail(sim, "%s", err.message);
}

bool sim_condition_holds(const char *condition, const SimRecord *record)
{
    const Condition *known = condition_named(condition);

    return !condition || (known && known->matching & (1U << record->values[known->field]));
}

bool sim_settings_admit(const Sim *sim, int object, const SimRecord *record)
{
    return sim_condition_holds(condition_of(sim, object), record);
}

static bool is_matching_value(const Sim *sim, const Condition *condition, const char *stored, Arena *arena)
{
    for (int value = 0; value <= LARGEST_VALUE; value++) {
        Raw raw = sim_value(&sim->org.state, condition->field, value, arena);

        if (str_equal(str_of(stored), sim_privacy_stored_text(sim, condition->field, raw, arena)))
            return condition->matching & (1U << value);
    }
    return false;
}

void sim_settings_check_stored(Sim *sim, const SimMirror *mirror, Arena *arena)
{
    for (int object = 0; !sim->were_filters_changed && object < sim->org.object_count; object++) {
        const Condition *condition = condition_named(condition_of(sim, object));

        for (int record = 0; condition && condition->field != SIM_FORMULA && record < SIM_RECORDS; record++)
            if (mirror->live[object][record] &&
                !is_matching_value(sim, condition, mirror->values[object][record][condition->field], arena))
                sim_fail(sim, "%s is stored, and fails %s", sim_id(object, record, arena), condition->text);
    }
}

void sim_settings_reload(Sim *sim)
{
    EngineOptions *options = &sim->options;
    size_t all = (size_t)sim->org.object_count;

    log_debug("tick %ld: reload %d", sim->tick, sim->reload);
    if (sim->reload == SIM_RELOAD_FILTERS) {
        sim->were_filters_changed = true;
        sim_settings_draw_filters(sim, sim->last_filtered_field);
    }
    if (sim->reload == SIM_RELOAD_HISTORY) {
        sim->was_history_off = true;
        options->history = (StrList){sim->object_names, options->history.count > 0 ? 0 : all};
    }
    if (sim->reload == SIM_RELOAD_DROP_OBJECT || sim->reload == SIM_RELOAD_ALL_OBJECTS)
        options->objects.count = sim->reload == SIM_RELOAD_DROP_OBJECT ? all - 1 : all;
    sim->reload = SIM_RELOAD_NONE;
}
