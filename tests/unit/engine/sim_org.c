/* The simulated org's transactions, and the events that they give. */
#include "sim_org.h"

#include <stdlib.h>

#include "base/text/codec.h"

const char *const SIM_OBJECT_NAMES[SIM_MAX_OBJECTS] = {"Account", "Case", "Contact", "Lead", "Order"};
const char *const SIM_FIELD_NAMES[SIM_FIELD_COUNT] = {"Amount__c", "Note__c", "Long__c", "Extra__c", "Formula__c"};

typedef struct {
    int object;
    const char *type;
    const char *ids[SIM_RECORDS];
    int id_count;
    Buf body;
} Draft;

static void remember(SimOrg *org)
{
    org->history = xgrow(org->history, &org->history_capacity, org->history_count + 1, sizeof org->state);
    org->history[org->history_count++] = org->state;
}

void sim_org_init(SimOrg *org, int object_count, Millis now)
{
    *org =
        (SimOrg){.object_count = object_count, .deletes_move_stamps = true, .commit_number = 1000, .last_replay_id = 1};
    for (int object = 0; object < object_count; object++)
        for (int record = 0; record < SIM_RECORDS / 2; record++)
            org->state.records[object][record] = (SimRecord){SIM_LIVE, {1, 1, 1, 0, 1}, now - HOURS(1), 0};
    remember(org);
}

void sim_org_free(SimOrg *org)
{
    for (size_t i = 0; i < org->event_count; i++)
        free(org->events[i].json);
    free(org->events);
    free(org->history);
}

bool sim_state_shows(const SimState *state, SimField field)
{
    return field != SIM_EXTRA || (state->has_extra && !state->extra_is_hidden);
}

const char *sim_id(int object, int record, Arena *arena)
{
    return arena_printf(arena, "00%d00000000000%dAAA", object + 1, record);
}

Raw sim_value(const SimState *state, SimField field, int value, Arena *arena)
{
    if (value == 0)
        return (Raw){RAW_NULL, str_of("")};
    if (field == SIM_LONG_TEXT)
        return (Raw){RAW_TEXT, str_of(arena_printf(arena, "high %d\r\nlow %d", value / 2, value % 2))};
    if (field == SIM_NOTE || (field == SIM_EXTRA && state->extra_is_text))
        return (Raw){RAW_TEXT, str_of(arena_printf(arena, "text %d", value))};
    return (Raw){RAW_NUMBER, str_of(arena_printf(arena, "%d", value))};
}

Describe *sim_describe(const SimState *state, int object)
{
    Buf text = {0};
    Err err;

    buf_printf(&text,
               "{\"name\":\"%s\",\"queryable\":true,\"fields\":[{\"name\":\"Id\",\"type\":\"id\"},"
               "{\"name\":\"IsDeleted\",\"type\":\"boolean\"},{\"name\":\"SystemModstamp\",\"type\":\"datetime\"}",
               SIM_OBJECT_NAMES[object]);
    for (SimField field = 0; field < SIM_FIELD_COUNT; field++) {
        bool is_text = field == SIM_NOTE || field == SIM_LONG_TEXT || (field == SIM_EXTRA && state->extra_is_text);

        if (sim_state_shows(state, field))
            buf_printf(&text, ",{\"name\":\"%s\",\"type\":\"%s\"%s}", SIM_FIELD_NAMES[field],
                       is_text ? "string" : "double",
                       field == SIM_FORMULA ? ",\"calculated\":true,\"calculatedFormula\":\"1\"" : "");
    }
    buf_add_text(&text, "]}");

    Json *json = json_parse(buf_str(&text), NULL, &err);
    Describe *describe = describe_parse(json, &err);
    json_free(json);
    buf_free(&text);
    return describe;
}

static void add_field(const SimOrg *org, Draft *draft, SimField field, int value, Arena *arena)
{
    Raw raw = sim_value(&org->state, field, value, arena);

    if (!sim_state_shows(&org->state, field))
        return;
    buf_printf(&draft->body, ",\"%s\":", SIM_FIELD_NAMES[field]);
    if (raw.kind == RAW_TEXT)
        json_add_string(&draft->body, raw.text);
    else
        buf_add_text(&draft->body, raw.kind == RAW_NULL ? "null" : raw.text.data);
}

/* Only the second line differs. */
static void add_diff(const SimOrg *org, Draft *draft, int old, int value, Arena *arena)
{
    char hash[SHA256_HEX_SIZE];

    sha256_hex(sim_value(&org->state, SIM_LONG_TEXT, value, arena).text, hash);
    buf_printf(&draft->body, ",\"Long__c\":{\"diff\":\"--- \\n+++ %s\\n@@ -2,1 +2,1 @@\\n-low %d\\n+low %d\"}", hash,
               old % 2, value % 2);
}

static void bring_to_life(SimOrg *org, const SimOp *op, Draft *draft, Arena *arena)
{
    SimRecord *record = &org->state.records[op->object][op->record];

    draft->type = record->life == SIM_UNBORN ? "CREATE" : "UNDELETE";
    org->ever_undeleted[op->object][op->record] |= record->life == SIM_IN_BIN;
    for (SimField field = 0; field < SIM_FORMULA; field++) {
        if (record->life == SIM_UNBORN && sim_state_shows(&org->state, field))
            record->values[field] = op->value;
        if (record->values[field] != 0)
            add_field(org, draft, field, record->values[field], arena);
    }
    record->life = SIM_LIVE;
}

static void update(SimOrg *org, const SimOp *op, Draft *draft, Millis stamp, Arena *arena)
{
    SimField field = op->field == SIM_EXTRA && !org->state.has_extra ? SIM_AMOUNT : op->field;
    int old = org->state.records[op->object][op->record].values[field];

    draft->type = "UPDATE";
    draft->id_count = 0;
    for (int index = 0; index < SIM_RECORDS; index++) {
        SimRecord *record = &org->state.records[op->object][index];

        if (record->life == SIM_LIVE && (index == op->record || op->kind == SIM_SET_ALL)) {
            record->values[field] = op->value;
            record->stamp = time_later(record->stamp, stamp);
            draft->ids[draft->id_count++] = sim_id(op->object, index, arena);
        }
    }
    if (field == SIM_LONG_TEXT && op->kind == SIM_SET && old != 0 && op->value != 0 && old / 2 == op->value / 2)
        add_diff(org, draft, old, op->value, arena);
    else
        add_field(org, draft, field, op->value, arena);
}

/* The draft gets no type if the op makes no event. */
static void perform(SimOrg *org, const SimOp *op, Draft *draft, Millis stamp, Arena *arena)
{
    SimRecord *record = &org->state.records[op->object][op->record];
    SimLife before = record->life;

    *draft = (Draft){.object = op->object, .ids = {sim_id(op->object, op->record, arena)}, .id_count = 1};
    if (before == SIM_PURGED || (before == SIM_IN_BIN && op->kind == SIM_PURGE)) {
        record->life = SIM_PURGED;
        return;
    }
    if (before != SIM_LIVE) {
        bring_to_life(org, op, draft, arena);
    } else if (op->kind == SIM_DELETE || op->kind == SIM_PURGE) {
        draft->type = "DELETE";
        record->life = op->kind == SIM_DELETE ? SIM_IN_BIN : SIM_PURGED;
    } else {
        update(org, op, draft, stamp, arena);
    }
    if (before == SIM_UNBORN || org->deletes_move_stamps)
        record->stamp = time_later(record->stamp, stamp);
}

static void add_event(SimOrg *org, SimEvent event)
{
    org->events = xgrow(org->events, &org->event_capacity, org->event_count + 1, sizeof event);
    org->events[org->event_count++] = event;
}

static char *encode(const SimOrg *org, Draft *draft, int first_id, int id_count, int sequence, Millis commit_at)
{
    Buf json = {0};

    buf_printf(
        &json,
        "{\"channel\":\"/data/ChangeEvents\",\"data\":{\"schema\":\"schema%d%d-%d\",\"payload\":{\"ChangeEventHeader\":"
        "{\"entityName\":\"%s\",\"changeType\":\"%s\",\"transactionKey\":\"key-%zu\",\"sequenceNumber\":%d,"
        "\"commitTimestamp\":%lld,\"commitNumber\":%lld,\"commitUser\":\"005000000000001AAA\",\"recordIds\":[",
        org->state.has_extra, org->state.has_extra && org->state.extra_is_text, org->state.replacements,
        SIM_OBJECT_NAMES[draft->object], draft->type, org->history_count, sequence, (long long)commit_at,
        (long long)org->commit_number);
    for (int i = 0; i < id_count; i++)
        buf_printf(&json, "%s\"%s\"", i > 0 ? "," : "", draft->ids[first_id + i]);
    buf_printf(&json, "]}%s},\"event\":{\"replayId\":", buf_text(&draft->body));
    buf_text(&json);
    return json.data;
}

static void spoil(Draft *draft, SimFlaw flaw, Arena *arena)
{
    if (flaw != SIM_GAP && flaw != SIM_OVERFLOW && flaw != SIM_CORRUPT)
        return;
    draft->body.len = 0;
    if (flaw == SIM_CORRUPT) {
        draft->type = "UPDATE";
        buf_add_text(&draft->body, ",\"no name\":1");
        return;
    }
    draft->type = flaw == SIM_GAP ? arena_printf(arena, "GAP_%s", draft->type) : "GAP_OVERFLOW";
    if (flaw == SIM_OVERFLOW) {
        draft->ids[0] = "000000000000000AAA";
        draft->id_count = 1;
    }
}

static void note_unannounced(SimOrg *org, const Draft *draft, Arena *arena)
{
    for (int record = 0; record < SIM_RECORDS; record++)
        org->state.records[draft->object][record].unannounced_changes +=
            strlist_has((StrList){draft->ids, (size_t)draft->id_count}, sim_id(draft->object, record, arena));
}

void sim_org_commit(SimOrg *org, const SimTransaction *transaction, Millis now)
{
    Arena arena = {0};
    Millis second = now - now % SECONDS(1);
    Millis commit_at = second - (transaction->flaw == SIM_SKEW ? SECONDS(1) : 0);

    org->commit_number++;
    for (int i = 0; i < transaction->op_count; i++) {
        Draft draft;
        Millis due = now + transaction->publish_lag + (transaction->flaw == SIM_SLOW ? SECONDS(2) * i : 0);

        perform(org, &transaction->ops[i], &draft, second - transaction->backdating, &arena);
        if (draft.type && transaction->flaw == SIM_LOST && i == 0)
            note_unannounced(org, &draft, &arena);
        if (draft.type && !org->polled[draft.object] && !(transaction->flaw == SIM_LOST && i == 0)) {
            if (i == transaction->op_count - 1)
                spoil(&draft, transaction->flaw, &arena);

            int ids_each = transaction->splits_merged ? 1 : draft.id_count;
            for (int first = 0; first < draft.id_count; first += ids_each)
                add_event(org,
                          (SimEvent){encode(org, &draft, first, ids_each, 2 * i + 1, commit_at), due, 0, first > 0});
        }
        buf_free(&draft.body);
    }
    remember(org);
    org->history[org->history_count - 1].came_slowly = transaction->flaw == SIM_SLOW;
    arena_free(&arena);
}

void sim_org_publish(SimOrg *org, Millis now)
{
    for (; org->published < org->event_count && org->events[org->published].due <= now; org->published++) {
        SimEvent *event = &org->events[org->published];

        org->last_replay_id += event->shares_replay_id ? 0 : 2;
        event->replay_id = org->last_replay_id;
    }
}

void sim_org_repeat_event(SimOrg *org, size_t which)
{
    if (org->published > 0)
        add_event(org, (SimEvent){.json = xstrdup(org->events[org->published - 1 - which % org->published].json)});
}

void sim_org_fill(SimOrg *org, SimField field, int value)
{
    for (int object = 0; object < org->object_count; object++)
        for (int record = 0; record < SIM_RECORDS; record++) {
            org->state.records[object][record].values[field] = value;
            org->state.records[object][record].unannounced_changes += field < SIM_EXTRA;
        }
    remember(org);
}
