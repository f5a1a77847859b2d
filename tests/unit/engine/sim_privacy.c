#include "sim_privacy.h"

#include "base/log.h"
#include "base/text/codec.h"
#include "schema/privacy/hashing.h"
#include "sinks/portable_sql.h"
#include "state/privacy/erased.h"

static const char KEY[] = "the simulation's key";

void sim_privacy_draw_hashing(Sim *sim)
{
    FieldFilter *filter = &sim->options.filter;

    filter->hash = (StrList){sim->hash_patterns, 0};
    filter->hash_key = hashing_key_of(KEY);
    for (SimField field = 0; field < SIM_FIELD_COUNT; field++) {
        sim->is_hashed[field] = sim_random(sim, 2) == 0;
        if (sim->is_hashed[field])
            sim->hash_patterns[filter->hash.count++] = arena_printf(&sim->arena, "*.%s", SIM_FIELD_NAMES[field]);
    }
}

Str sim_privacy_stored_text(const Sim *sim, SimField field, Raw value, Arena *arena)
{
    char hash[SHA256_HEX_SIZE];

    if (!sim->is_hashed[field] || value.kind == RAW_NULL)
        return value.text;
    hmac_sha256_hex(str_of(KEY), value.text, hash);
    return str_of(arena_strdup(arena, hash));
}

bool sim_privacy_is_erased(Sim *sim, int object, int record)
{
    Arena arena = {0};
    bool is_erased = sim->was_asked_to_erase[object][record] &&
                     sim_count(sim, arena_printf(&arena, "SELECT count(*) FROM _sfmirror_erased WHERE id = '%s'",
                                                 sim_id(object, record, &arena))) > 0;

    arena_free(&arena);
    return is_erased;
}

void sim_privacy_request(Sim *sim, int object, int record)
{
    Arena arena = {0};
    RecordRef ref = {sim_id(object, record, &arena), SIM_OBJECT_NAMES[object]};
    EraseAction action = sim_privacy_is_erased(sim, object, record) ? ERASE_UNDO : ERASE_RECORD;
    Err err;

    if (sim->engine) {
        log_debug("    %s %s", action == ERASE_UNDO ? "let back" : "erase", ref.id);
        sim->was_asked_to_erase[object][record] = true;
        if (!erase_requests_add(sim->sink.real, action, &ref, 1, &err))
            sim_fail(sim, "%s", err.message);
    }
    arena_free(&arena);
}

static void check_absent(Sim *sim, const char *table, const char *key, const char *id, Arena *arena)
{
    if (sim_count(sim, arena_printf(arena, "SELECT count(*) FROM \"%s\" WHERE %s = '%s'", table, key, id)) > 0)
        sim_fail(sim, "%s is erased, and yet in %s", id, table);
}

void sim_privacy_check(Sim *sim)
{
    const char *key = shape_fixed_column(sim_shape(sim), COLUMN_ID)->name;
    Arena arena = {0};

    for (int place = 0; place < sim->org.object_count * SIM_RECORDS; place++) {
        int object = place / SIM_RECORDS;

        if (!sim_privacy_is_erased(sim, object, place % SIM_RECORDS))
            continue;

        const char *id = sim_id(object, place % SIM_RECORDS, &arena);
        const char *table = shape_table_name(sim_shape(sim), SIM_OBJECT_NAMES[object], 1, &arena);
        check_absent(sim, table, key, id, &arena);
        check_absent(sim, "_sfmirror_rejected", "id", id, &arena);

        /* Also while history is off. */
        const char *versions = arena_printf(&arena, "%s__versions", table);
        TableFacts facts = {0};
        Err err;
        if (sink_inspect(sim->sink.real, versions, NULL, &arena, &facts, &err) && facts.columns.count > 0)
            check_absent(sim, versions, key, id, &arena);
    }
    arena_free(&arena);
}
