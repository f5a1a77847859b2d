/* With no writer, one more reading of each suspect decides. Beside a live one, the org is read three times over a span
 * that any healthy stream beats, and between readings the mirror is watched, which costs no API call. */
#include "verify/confirm.h"

#include <assert.h>
#include <stdlib.h>
#include <strings.h>

#include "base/log.h"
#include "state/repair.h"

enum {
    ROUNDS_BESIDE_WRITER = 3,
    SHORTEST_SPAN = 5000,
    SPAN_IN_SETTLES = 12, /* a transaction can wait ten times `settle` for its end */
    WATCH_EVERY = 200,
    HEARTBEAT_LIMIT = 30000,
    STAMP_GRAIN = 1000, /* the org's stamps are whole seconds */
    ROWS_PER_FETCH = 200,
};

typedef struct {
    Verifier *verifier;
    unsigned round;
    bool deciding;   /* this round is the last */
    Millis began_at; /* Salesforce's time */

    /* The writer, as of the start of this round. */
    bool live, advancing;
    Checkpoint checkpoint;
    ObjectRecord *records;
    size_t record_count;
} Confirmation;

/* One suspect in one round. */
typedef struct {
    Str id;
    const Suspect *suspect;
    const Value *record; /* lent by the page in hand */
    bool queued;         /* for repair */
    bool answered;       /* the org has returned it in this round */
} Recheck;

/* As many of an object's suspects as one request can ask for. */
typedef struct {
    Confirmation *confirmation;
    size_t object;
    Arena arena;
    Recheck *rechecks;
    size_t count;
    Map by_id;
} Batch;

static void forget_writer(Confirmation *confirmation)
{
    for (size_t i = 0; i < confirmation->record_count; i++)
        object_record_free(&confirmation->records[i]);
    free(confirmation->records);
    confirmation->records = NULL;
    confirmation->record_count = 0;
    checkpoint_free(&confirmation->checkpoint);
}

static bool look_at_writer(Confirmation *confirmation, Err *err)
{
    Verifier *verifier = confirmation->verifier;
    const Checkpoint *checkpoint = &confirmation->checkpoint;
    int64_t events_before = checkpoint->events;

    forget_writer(confirmation);
    if (!checkpoint_load(verifier->sink, SOURCE_ORG, &confirmation->checkpoint, err) ||
        !objects_load(verifier->sink, &confirmation->records, &confirmation->record_count, err))
        return false;
    confirmation->live = checkpoint->exists && checkpoint->state != RUN_STOPPED && checkpoint->state != RUN_FAILED &&
                         checkpoint->heartbeat_at >= clock_wall() - HEARTBEAT_LIMIT;
    confirmation->advancing = checkpoint->events > events_before;
    return true;
}

static const ObjectRecord *record_of(const Batch *batch)
{
    const Confirmation *confirmation = batch->confirmation;
    const char *name = confirmation->verifier->report->objects[batch->object].object;

    for (size_t i = 0; i < confirmation->record_count; i++)
        if (strcasecmp(confirmation->records[i].table->object, name) == 0)
            return &confirmation->records[i];
    return NULL;
}

static bool is_on_its_way(const Batch *batch, const Suspect *suspect)
{
    const Confirmation *confirmation = batch->confirmation;
    const ObjectRecord *record = record_of(batch);

    if (!record)
        return false;
    if (suspect->moving || suspect->columns_loading || record->state == OBJECT_LOADING ||
        record->state == OBJECT_CATCHING_UP)
        return true;
    /* A poll has covered only what was stamped before synced_until. */
    if (record->polled || confirmation->checkpoint.state == RUN_POLLING)
        return suspect->stamp != TIME_NONE && suspect->stamp + STAMP_GRAIN > record->synced_until;

    /* A stream that is moving, and has not reached the time of the change, may still bring it. */
    Millis changed_by = suspect->stamp == TIME_NONE ? confirmation->began_at : suspect->stamp + STAMP_GRAIN;
    return confirmation->advancing && confirmation->checkpoint.commit_at < changed_by;
}

/* Ends a row's time as a suspect, with its mismatch as the conclusion. */
static bool release(Batch *batch, Str id, const Suspect *suspect, Err *err)
{
    Verifier *verifier = batch->confirmation->verifier;

    assert(verifier->suspects[batch->object] > 0);
    verifier->suspects[batch->object]--;
    return id_set_remove(verifier->report->found, verify_group(batch->object, MISMATCH_NONE), id, err) &&
           verifier_conclude(verifier, batch->object, id, suspect, err);
}

static bool release_as(Batch *batch, Str id, Mismatch mismatch, Err *err)
{
    return release(batch, id, &(Suspect){.mismatch = mismatch}, err);
}

/* Does something about one suspect, given its row as it is now. */
typedef bool (*RecheckAction)(Batch *batch, const Recheck *recheck, const Value *row, Err *err);

static bool release_if_arrived(Batch *batch, const Recheck *recheck, const Value *row, Err *err)
{
    Mismatch mismatch =
        comparison_revisit(&batch->confirmation->verifier->comparisons[batch->object], recheck->suspect, row);

    return mismatch_is_failure(mismatch) || release_as(batch, recheck->id, mismatch, err);
}

static bool judge_new_reading(Batch *batch, const Recheck *recheck, const Value *row, Err *err)
{
    const Confirmation *confirmation = batch->confirmation;
    const Comparison *comparison = &confirmation->verifier->comparisons[batch->object];
    const Suspect *before = recheck->suspect;
    Suspect now = comparison_run(comparison, recheck->record, row, &batch->arena);

    if (!mismatch_is_failure(now.mismatch))
        return release(batch, recheck->id, &now, err);

    bool unchanged = suspect_same_reading(before, &now);
    now.earlier = unchanged ? before->earlier : before->latest;
    now.moving = before->moving || (!unchanged && confirmation->round > 0);
    /* Beside a writer, a row that equals the reading before this one is following a busy record, one step behind. */
    Mismatch mismatch = comparison_revisit(comparison, &now, row);
    if (confirmation->live && !mismatch_is_failure(mismatch))
        return release_as(batch, recheck->id, mismatch, err);

    if (!confirmation->deciding)
        return verifier_suspect(confirmation->verifier, batch->object, recheck->id, &now, err);
    if (confirmation->live && (recheck->queued || is_on_its_way(batch, &now)))
        now.mismatch = MISMATCH_PENDING;
    return release(batch, recheck->id, &now, err);
}

static bool act_on_rows(Batch *batch, const Recheck *rechecks, size_t count, RecheckAction act, Err *err)
{
    Arena arena = {0};
    bool ok = true;

    for (size_t first = 0; ok && first < count; first += ROWS_PER_FETCH) {
        size_t size = count - first < ROWS_PER_FETCH ? count - first : ROWS_PER_FETCH;
        Str ids[ROWS_PER_FETCH];

        for (size_t i = 0; i < size; i++)
            ids[i] = rechecks[first + i].id;
        arena_reset(&arena);
        Value **rows = verifier_fetch(batch->confirmation->verifier, batch->object, ids, size, &arena, err);
        ok = rows != NULL;
        for (size_t i = 0; ok && i < size; i++)
            ok = act(batch, &rechecks[first + i], rows[i], err);
    }
    arena_free(&arena);
    return ok;
}

static bool judge_page(void *context, const ReadPage *page, Err *err)
{
    Batch *batch = context;
    size_t width = batch->confirmation->verifier->comparisons[batch->object].field_count, count = 0;
    Recheck *answered = xcalloc(page->row_count + 1, sizeof *answered);

    for (size_t i = 0; i < page->row_count; i++) {
        const Value *record = &page->values[i * width];
        Recheck *recheck = map_get(&batch->by_id, value_str(record[0]));

        if (recheck && !recheck->answered) {
            recheck->answered = true;
            answered[count] = *recheck;
            answered[count++].record = record;
        }
    }
    bool ok = act_on_rows(batch, answered, count, judge_new_reading, err);
    free(answered);
    return ok;
}

/* Before the rows are fetched, so that a repair which lands in between is not missed by both looks. */
static bool mark_queued(Batch *batch, Err *err)
{
    Verifier *verifier = batch->confirmation->verifier;
    Str *ids = arena_calloc(&batch->arena, batch->count, sizeof *ids);
    StrList queued = {0};

    for (size_t i = 0; i < batch->count; i++)
        ids[i] = batch->rechecks[i].id;
    if (!repairs_among(verifier->sink, verifier->report->objects[batch->object].object, ids, batch->count,
                       &batch->arena, &queued, err))
        return false;
    for (size_t i = 0; i < queued.count; i++) {
        Recheck *recheck = map_get(&batch->by_id, str_of(queued.items[i]));

        if (recheck)
            recheck->queued = true;
    }
    return true;
}

static bool read_again(Batch *batch, Err *err)
{
    Confirmation *confirmation = batch->confirmation;
    const char **ids = (const char **)arena_calloc(&batch->arena, batch->count, sizeof(char *));

    map_clear(&batch->by_id);
    for (size_t i = 0; i < batch->count; i++) {
        ids[i] = batch->rechecks[i].id.data;
        map_put(&batch->by_id, batch->rechecks[i].id, &batch->rechecks[i]);
    }
    if (confirmation->deciding && confirmation->live && !mark_queued(batch, err))
        return false;
    if (!verifier_read(confirmation->verifier, batch->object, (StrList){ids, batch->count}, judge_page, batch, err))
        return false;

    Recheck *denied = arena_calloc(&batch->arena, batch->count, sizeof *denied);
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (!batch->rechecks[i].answered)
            denied[count++] = batch->rechecks[i];
    return act_on_rows(batch, denied, count, judge_new_reading, err);
}

static bool watch_mirror(Batch *batch, Err *err)
{
    return act_on_rows(batch, batch->rechecks, batch->count, release_if_arrived, err);
}

/* In the middle of a large load, asking for every row that has yet to arrive would only spend the allowance. */
static bool take_round(Batch *batch, Err *err)
{
    const ObjectRecord *record = record_of(batch);

    if (!batch->confirmation->live || !record || record->state != OBJECT_LOADING || batch->count < READ_MAX_IDS)
        return read_again(batch, err);
    for (size_t i = 0; i < batch->count; i++)
        if (!release_as(batch, batch->rechecks[i].id, MISMATCH_PENDING, err))
            return false;
    return true;
}

/* Moves on to the suspects after the batch's last. */
static bool next_batch(Batch *batch, Err *err)
{
    Verifier *verifier = batch->confirmation->verifier;
    Str after = batch->count > 0 ? batch->rechecks[batch->count - 1].id : str_of("");
    Arena arena = {0};
    IdPage page = {0};
    bool ok = verifier_may_go_on(verifier, 0, err) &&
              id_set_page(verifier->report->found, verify_group(batch->object, MISMATCH_NONE), after, READ_MAX_IDS,
                          &arena, &page, err);

    batch->rechecks = arena_calloc(&arena, page.count, sizeof(Recheck));
    batch->count = page.count;
    for (size_t i = 0; i < page.count; i++)
        batch->rechecks[i] = (Recheck){.id = page.ids[i], .suspect = (const void *)page.notes[i].data};
    arena_free(&batch->arena);
    batch->arena = arena;
    return ok;
}

static bool for_each_batch(Confirmation *confirmation, bool (*handle)(Batch *, Err *), Err *err)
{
    const Verifier *verifier = confirmation->verifier;
    bool ok = true;

    for (size_t object = 0; ok && object < verifier->report->count; object++) {
        Batch batch = {.confirmation = confirmation, .object = object};

        if (verifier->report->objects[object].problem)
            continue;
        do
            ok = next_batch(&batch, err) && (batch.count == 0 || handle(&batch, err));
        while (ok && batch.count == READ_MAX_IDS);
        map_free(&batch.by_id);
        arena_free(&batch.arena);
        if (!ok)
            err_record_context(err, "verifying %s", verifier->report->objects[object].object);
    }
    return ok;
}

static int64_t suspects_left(const Verifier *verifier)
{
    int64_t count = 0;

    for (size_t i = 0; i < verifier->report->count; i++)
        count += verifier->suspects[i];
    return count;
}

static bool watch_until_next_round(Confirmation *confirmation, Err *err)
{
    Verifier *verifier = confirmation->verifier;
    Millis span = time_later(SPAN_IN_SETTLES * verifier->options->engine.settle, SHORTEST_SPAN);
    Millis until = clock_monotonic() + span / (ROUNDS_BESIDE_WRITER - 1);
    char text[TIME_TEXT_SIZE];

    if (confirmation->round == 0 && suspects_left(verifier) > 0)
        log_info("waiting up to %s for changes that may be on their way", duration_format(span, text));
    while (suspects_left(verifier) > 0 && clock_monotonic() < until)
        if (!verifier_may_go_on(verifier, WATCH_EVERY, err) || !for_each_batch(confirmation, watch_mirror, err))
            return false;
    return true;
}

bool verify_confirm(Verifier *verifier, Err *err)
{
    Confirmation confirmation = {.verifier = verifier, .began_at = org_time(verifier->org)};
    bool ok = true;

    for (; ok && suspects_left(verifier) > 0; confirmation.round++) {
        ok = look_at_writer(&confirmation, err);
        confirmation.deciding = !confirmation.live || confirmation.round + 1 >= ROUNDS_BESIDE_WRITER;
        ok = ok && for_each_batch(&confirmation, take_round, err) && watch_until_next_round(&confirmation, err);
    }
    forget_writer(&confirmation);
    return ok;
}
