#include "verify/history.h"

#include "state/history/record.h"
#include "state/history/versions.h"

/* Of one object, in one verification. */
enum { MOST_REPORTED = 100000 };

static bool has_verdict(const VerifyReport *report, size_t object, Str id, bool *found, Err *err)
{
    *found = false;
    for (Mismatch mismatch = MISMATCH_MISSING; !*found && mismatch_is_failure(mismatch); mismatch++)
        if (!id_set_has(report->found, verify_group(object, mismatch), id, found, err))
            return false;
    return true;
}

static bool count_unlike(VerifyReport *report, size_t object, StrList ids, Err *err)
{
    ObjectVerdict *verdict = &report->objects[object];

    for (size_t i = 0; i < ids.count; i++) {
        bool is_counted = false;

        if (!has_verdict(report, object, str_of(ids.items[i]), &is_counted, err))
            return false;
        if (is_counted)
            continue;

        int64_t earlier = verdict->counts[MISMATCH_DIFFERENT]++;
        if (earlier < VERIFY_EXAMPLES)
            verdict->examples[MISMATCH_DIFFERENT][earlier] =
                (VerifyExample){arena_strdup(&report->arena, ids.items[i]), {"_version"}, 1};
        if (!id_set_put(report->found, verify_group(object, MISMATCH_DIFFERENT), str_of(ids.items[i]), str_of(""), err))
            return false;
    }
    return true;
}

static void note_unjoined(VerifyReport *report, size_t object, const char *table, StrList ids)
{
    ObjectVerdict *verdict = &report->objects[object];

    if (ids.count > 0 && verdict->note_count < VERIFY_MAX_NOTES)
        verdict->notes[verdict->note_count++] =
            arena_printf(&report->arena, "%s has a hole or an overlap in the versions of %zu record%s, such as %s",
                         table, ids.count, ids.count == 1 ? "" : "s", ids.items[0]);
}

static bool has_every_column(const Table *layout, const TableFacts *facts)
{
    for (size_t i = 0; i < layout->column_count; i++)
        if (!column_is_retired(&layout->columns[i]) && !strlist_has(facts->columns, layout->columns[i].name))
            return false;
    return true;
}

static bool verify_history(Verifier *verifier, size_t object, const char *name, Arena *arena, Err *err)
{
    VerifyReport *report = verifier->report;
    const Table *table = verifier->comparisons[object].projection.table;
    TableFacts facts = {0};
    StrList unlike = {0};
    StrList unjoined = {0};

    if (!sink_inspect(verifier->sink, name, NULL, arena, &facts, err))
        return false;

    Table *layout = versions_layout(table, name, facts.columns);
    bool is_whole = has_every_column(layout, &facts);
    bool ok = !is_whole || (versions_unlike_rows(verifier->sink, layout, table, MOST_REPORTED, arena, &unlike, err) &&
                            versions_unjoined(verifier->sink, layout, MOST_REPORTED, arena, &unjoined, err));
    table_free(layout);
    if (!is_whole)
        report->objects[object].problem = arena_printf(
            &report->arena, "the table %s is gone, or has lost a column; `sfmirror backfill` makes it again", name);
    note_unjoined(report, object, name, unjoined);
    return ok && count_unlike(report, object, unlike, err);
}

bool verify_histories(Verifier *verifier, Err *err)
{
    const VerifyReport *report = verifier->report;
    Arena arena = {0};
    StoredHistory *histories = NULL;
    size_t count = 0;
    bool ok = histories_load(verifier->sink, &arena, &histories, &count, err);

    for (StoredHistory *history = histories; history < histories + count; history++) {
        for (size_t i = 0; ok && history->record.is_on && i < report->count; i++)
            if (text_equal(report->objects[i].object, history->object) && !report->objects[i].problem)
                ok = verify_history(verifier, i, history->record.table_name, &arena, err);
        history_record_free(&history->record);
    }
    arena_free(&arena);
    return ok;
}
