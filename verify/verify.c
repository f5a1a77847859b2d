/* Opens the mirror and the org, chooses what to compare, and runs the stages of a verification. */
#include "verify/verify.h"

#include <stdlib.h>
#include <strings.h>

#include "engine/startup/org_facts.h"
#include "salesforce/auth/login.h"
#include "schema/joined.h"
#include "schema/privacy/hashing.h"
#include "sinks/open.h"
#include "state/privacy/erased.h"
#include "state/writer.h"
#include "verify/confirm.h"
#include "verify/history.h"
#include "verify/scan.h"

enum { NAMES_IN_NOTE = 8 };

static void add_note(ObjectVerdict *verdict, const char *note)
{
    if (verdict->note_count < VERIFY_MAX_NOTES)
        verdict->notes[verdict->note_count++] = note;
}

/* The first few of a list of names. */
typedef struct {
    Buf text;
    size_t count;
} Names;

static void names_add(Names *names, const char *name)
{
    if (names->count < NAMES_IN_NOTE)
        buf_printf(&names->text, "%s%s", names->count > 0 ? ", " : "", name);
    names->count++;
}

/* Frees the names. NULL if there were none. */
static const char *names_sentence(Names *names, const char *before, const char *after, Arena *arena)
{
    if (names->count > NAMES_IN_NOTE)
        buf_printf(&names->text, " and %zu more", names->count - NAMES_IN_NOTE);
    const char *sentence =
        names->count > 0 ? arena_printf(arena, "%s%s%s", before, buf_text(&names->text), after) : NULL;
    buf_free(&names->text);
    return sentence;
}

static void note_schema_drift(const Verifier *verifier, ObjectVerdict *verdict, const Table *table,
                              const Describe *describe)
{
    Arena *arena = &verifier->report->arena;
    Names lacking = {0}, retyped = {0};

    for (size_t i = 0; i < describe->field_count; i++) {
        const Field *field = &describe->fields[i];
        size_t at = table_find(table, field->name);

        if (!joined_filter_allows(&verifier->options->engine.filter, describe, field))
            continue;
        if (at == NO_COLUMN || column_is_retired(&table->columns[at]))
            names_add(&lacking, field->name);
        else if (!type_shares_storage(field_source_type(&table->columns[at].field), field->type))
            names_add(&retyped, field->name);
    }
    const char *notes[] = {
        names_sentence(&lacking, "not in the mirror yet, so not compared: ", "; run `sfmirror backfill`", arena),
        names_sentence(&retyped, "of another type in the org by now: ", "; run `sfmirror backfill`", arena),
    };
    for (size_t i = 0; i < COUNT_OF(notes); i++)
        if (notes[i])
            add_note(verdict, notes[i]);
}

/* With other settings than the writer's, every value of the column would seem wrong. */
static bool check_hashing(const FieldFilter *filter, const Table *table, Err *err)
{
    static const char *const STORED_AS[] = {[HASHING_IS_NEW] = "in the clear, but the settings hash it",
                                            [HASHING_HAS_OTHER_KEY] = "hashed with another hash_key",
                                            [HASHING_HAS_ENDED] = "hashed, but the settings do not hash it"};

    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        HashingChange change = hashing_change_of(filter, table->object, column);

        if (change != HASHING_AGREES && column_is_written(column) &&
            filter_allows(filter, table->object, column->field.name, column->field.compound)) {
            err_record(err, ERR_USAGE, 0, "the mirror has stored %s.%s %s", table->object, column->field.name,
                       STORED_AS[change]);
            return err_hint(err, "give verify the hash and hash_key that the mirror was written with");
        }
    }
    return true;
}

static void note_state(ObjectVerdict *verdict, const ObjectRecord *record, Arena *arena)
{
    if (record->state == OBJECT_PARTIAL)
        add_note(verdict, "followed with --no-backfill, so it holds only rows that have changed since; "
                          "`sfmirror backfill` loads the rest");
    else if (record->state == OBJECT_LOADING)
        add_note(verdict, "its load has not finished");
    else if (record->state == OBJECT_FAILED)
        add_note(verdict,
                 arena_printf(arena, "it has failed: %s", record->last_error ? record->last_error : "see status"));
}

/* The org hides such records from the comparison too. */
static void note_visibility(Verifier *verifier, ObjectVerdict *verdict)
{
    Arena *arena = &verifier->report->arena;
    Visibility visibility = visibility_ask(verifier->client, &verifier->viewer, verdict->object);
    const char *warning = visibility_warning(visibility, verdict->object, arena);

    if (warning)
        add_note(verdict, arena_printf(arena, "%s; %s", warning, visibility_fix(visibility, verdict->object, arena)));
}

/* Sets the verdict's problem if the table, or a column that sfmirror writes, is gone. */
static bool inspect_table(Verifier *verifier, ObjectVerdict *verdict, const Table *table, Err *err)
{
    Arena *arena = &verifier->report->arena;
    TableFacts facts = {0};
    Names gone = {0};

    if (!sink_inspect(verifier->sink, table->name, NULL, arena, &facts, err))
        return false;
    if (!facts.exists) {
        verdict->problem = arena_printf(arena, "the table %s is gone; `sfmirror backfill` loads it again", table->name);
        return true;
    }
    for (size_t i = 0; i < table->column_count; i++)
        if (column_is_written(&table->columns[i]) && !strlist_has(facts.columns, table->columns[i].name))
            names_add(&gone, table->columns[i].name);
    verdict->problem =
        names_sentence(&gone, "the table has lost the columns ", "; `sfmirror backfill` restores them", arena);
    return true;
}

static bool scan_object(Verifier *verifier, size_t object, const ObjectRecord *record, Err *err)
{
    VerifyReport *report = verifier->report;
    ObjectVerdict *verdict = &report->objects[object];
    const Table *table = record->table;

    verdict->object = arena_strdup(&report->arena, table->object);
    note_state(verdict, record, &report->arena);
    if (!check_hashing(&verifier->options->engine.filter, table, err) || !inspect_table(verifier, verdict, table, err))
        return false;
    if (verdict->problem)
        return true;

    Describe *describe = NULL;
    unsigned failures = 0;
    do
        describe = org_describe(verifier->client, table->object, false, err);
    while (!describe && verifier_should_retry(verifier, &failures, err));
    if (!describe)
        return false;
    verifier->comparisons[object] = comparison_plan(table, describe, &verifier->options->engine.filter, &report->arena);
    verifier->comparisons[object].projection =
        projection_without(verifier->comparisons[object].projection, &verifier->erased);
    if (record->erased > 0)
        add_note(verdict, arena_printf(&report->arena, "erased, so not compared: %lld of its records",
                                       (long long)record->erased));
    note_schema_drift(verifier, verdict, table, describe);
    note_visibility(verifier, verdict);
    describe_free(describe);
    return verify_scan(verifier, object, err);
}

static bool is_chosen(const ObjectRecord *record, StrList only)
{
    return record->state != OBJECT_RETIRED && (only.count == 0 || strlist_has(only, record->table->object));
}

static bool check_choice(const ObjectRecord *records, size_t count, StrList only, Err *err)
{
    size_t chosen = 0;

    for (size_t named = 0; named < only.count; named++) {
        size_t i = 0;

        while (i < count && !is_chosen(&records[i], (StrList){&only.items[named], 1}))
            i++;
        if (i == count) {
            err_record(err, ERR_USAGE, 0, "%s is not mirrored in this target", only.items[named]);
            return err_hint(err, "`sfmirror status` lists the objects that are");
        }
    }
    for (size_t i = 0; i < count; i++)
        chosen += is_chosen(&records[i], only);
    if (chosen > 0)
        return true;
    err_record(err, ERR_USAGE, 0, "the target holds no mirror to verify");
    return err_hint(err, "check `target`, or run `sfmirror backfill` first");
}

static bool log_in_to_same_org(Verifier *verifier, Err *err)
{
    unsigned failures = 0;

    while (!org_login(verifier->client, err))
        if (!verifier_should_retry(verifier, &failures, err))
            return false;

    Checkpoint checkpoint = {0};
    const char *id = org_id(verifier->org);
    bool ok = checkpoint_load(verifier->sink, SOURCE_ORG, &checkpoint, err);
    if (ok && checkpoint.org_id && !is_same_org(checkpoint.org_id, id)) {
        err_record(err, ERR_USAGE, 0, "the mirror is of org %s, but the login is to org %s", checkpoint.org_id, id);
        ok = err_hint(err, "check `url`; after a sandbox refresh, run `sfmirror backfill --new-org %s`", id);
    }
    checkpoint_free(&checkpoint);
    return ok;
}

/* False for a failure that is not the object's own. What was suspected of the object so far stays unconfirmed. */
static bool note_refusal(Verifier *verifier, size_t object, const Err *failure)
{
    bool is_own = err_is(failure, ERR_ORG, ORG_LASTING) || err_is(failure, ERR_ORG, ORG_BAD_OBJECT) ||
                  err_is(failure, ERR_ORG, ORG_PASSING);

    if (!is_own)
        return false;
    verifier->suspects[object] = 0;
    verifier->report->objects[object].problem =
        arena_printf(&verifier->report->arena, "it could not be compared: %s%s%s", failure->message,
                     *failure->hint ? "; " : "", failure->hint);
    return true;
}

static bool compare_objects(Verifier *verifier, const ObjectRecord *records, size_t count, Err *err)
{
    VerifyReport *report = verifier->report;

    report->objects = arena_calloc(&report->arena, count, sizeof(ObjectVerdict));
    verifier->comparisons = arena_calloc(&report->arena, count, sizeof(Comparison));
    verifier->suspects = arena_calloc(&report->arena, count, sizeof(int64_t));
    report->found = id_set_new(err);
    if (!report->found)
        return false;

    size_t refused = 0;
    Err refusal = {0};
    for (size_t i = 0; i < count; i++) {
        if (!is_chosen(&records[i], verifier->options->engine.only) ||
            scan_object(verifier, report->count++, &records[i], err))
            continue;
        bool fails_alone = note_refusal(verifier, report->count - 1, err);
        err_record_context(err, "verifying %s", records[i].table->object);
        if (!fails_alone)
            return false;
        refusal = *err;
        refused++;
    }
    /* With nothing compared there is no verdict to give. */
    if (refused == report->count) {
        *err = refusal;
        return false;
    }
    /* A record that was erased during the scan is not missing. */
    return erased_load(verifier->sink, &verifier->erased, err) && verify_confirm(verifier, err) &&
           verify_histories(verifier, err);
}

bool verify_run(const FollowOptions *options, VerifyProgress progress, VerifyReport *report, Err *err)
{
    Verifier verifier = {.options = options, .progress = progress, .report = report, .random = options->engine.seed};
    ObjectRecord *records = NULL;
    size_t count = 0;

    *report = (VerifyReport){0};
    verifier.org = org_new(&options->org, err);
    if (!verifier.org)
        return false;
    verifier.client = org_client_new(verifier.org, options->sink.cancel);
    verifier.sink = sink_open(&options->sink, SINK_READER, err);

    const Shape *shape = NULL;
    bool ok = verifier.sink && writer_load_shape(verifier.sink, options->engine.shape, &shape, err) &&
              objects_load(verifier.sink, &records, &count, err) && erased_load(verifier.sink, &verifier.erased, err) &&
              check_choice(records, count, options->engine.only, err) && log_in_to_same_org(&verifier, err) &&
              compare_objects(&verifier, records, count, err);

    for (size_t i = 0; i < count; i++)
        object_record_free(&records[i]);
    free(records);
    erased_ids_free(&verifier.erased);
    sink_close(verifier.sink);
    org_client_free(verifier.client);
    org_free(verifier.org);
    return ok;
}
