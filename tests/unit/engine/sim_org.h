/* A tiny org for driving the engine on a simulated clock: a few records with small numbers for values, their history,
 * and the bus that carries their changes. */
#pragma once

#include "base/buf.h"
#include "schema/describe.h"
#include "schema/value.h"

enum { SIM_MAX_OBJECTS = 5, SIM_RECORDS = 4, SIM_MAX_OPS = 4 };

/* Formula changes with no event. Extra is added, hidden, removed, restored and retyped. */
typedef enum { SIM_AMOUNT, SIM_NOTE, SIM_LONG_TEXT, SIM_EXTRA, SIM_FORMULA, SIM_FIELD_COUNT } SimField;

extern const char *const SIM_OBJECT_NAMES[SIM_MAX_OBJECTS];
extern const char *const SIM_FIELD_NAMES[SIM_FIELD_COUNT];

typedef enum { SIM_UNBORN, SIM_LIVE, SIM_IN_BIN, SIM_PURGED } SimLife;

typedef struct {
    SimLife life;
    int values[SIM_FIELD_COUNT]; /* 0 is null */
    Millis stamp;
    int unannounced_changes; /* so far: those that no event with the record's id told of */
} SimRecord;

typedef struct {
    SimRecord records[SIM_MAX_OBJECTS][SIM_RECORDS];
    bool has_extra, extra_is_hidden, extra_is_text;
    bool came_slowly; /* in the history: its transaction had long pauses between its events */
    int replacements; /* how often a field was replaced by another of its name and type; part of the schema id */
} SimState;

typedef enum { SIM_SET, SIM_SET_ALL, SIM_DELETE, SIM_PURGE } SimOpKind;

/* On a record that is not live, any op creates or undeletes it. SIM_SET_ALL gives one merged event. */
typedef struct {
    SimOpKind kind;
    int object, record;
    SimField field;
    int value;
} SimOp;

typedef enum {
    SIM_SOUND,
    SIM_GAP,      /* the last event is a gap */
    SIM_OVERFLOW, /* the last event is an overflow */
    SIM_CORRUPT,  /* the last event has a header and an unreadable body */
    SIM_SLOW,     /* long pauses between its events */
    SIM_SKEW,     /* its commit time is a second early */
    SIM_LOST,     /* the first event never reaches the bus */
    SIM_FLAW_COUNT,
} SimFlaw;

typedef struct {
    SimOp ops[SIM_MAX_OPS];
    int op_count;
    SimFlaw flaw;
    bool splits_merged; /* as an enriched channel does: an event for each record, all with one replay id */
    Millis backdating, publish_lag;
} SimTransaction;

typedef struct {
    char *json; /* a Bayeux message, up to the replay id */
    Millis due;
    int replay_id;
    bool shares_replay_id; /* with the event before it */
} SimEvent;

typedef struct {
    int object_count;
    bool polled[SIM_MAX_OBJECTS]; /* has no change events */
    bool deletes_move_stamps;
    SimState state;
    bool ever_undeleted[SIM_MAX_OBJECTS][SIM_RECORDS];
    int64_t commit_number;

    SimState *history; /* after each transaction, and each fill */
    size_t history_count, history_capacity;
    SimEvent *events; /* the first `published` are on the bus */
    size_t event_count, event_capacity, published;
    int last_replay_id, expired_through;
} SimOrg;

void sim_org_init(SimOrg *org, int object_count, Millis now);
void sim_org_free(SimOrg *org);

void sim_org_commit(SimOrg *org, const SimTransaction *transaction, Millis now);
void sim_org_publish(SimOrg *org, Millis now);

/* Publishes an earlier event once more, under a new replay id. */
void sim_org_repeat_event(SimOrg *org, size_t which);

/* Sets a field in every record, with no event and no new stamp. */
void sim_org_fill(SimOrg *org, SimField field, int value);

bool sim_state_shows(const SimState *state, SimField field);
const char *sim_id(int object, int record, Arena *arena);
Raw sim_value(const SimState *state, SimField field, int value, Arena *arena);
Describe *sim_describe(const SimState *state, int object);
