/* One Salesforce object as the writer holds it: its stored record, and the work that it is owed. Whoever changes the
 * record need tell nobody: the next commit stores it if it differs from what was stored last.
 *
 * Its life, which only moves forward within a run:
 *
 *     SIGHTED --table made--> DORMANT --activated--> ACTIVE       (one that was stored starts as DORMANT)
 *     SIGHTED --activated--> ADOPTED --table made--> ACTIVE       (`apply`, whose events decide the first columns)
 *
 * Its need of a describe. While that is URGENT or AWAITED, events and reads wait:
 *
 *     from        want      ask (*)    requested    answered    failed
 *     NONE        WANTED    URGENT     -            NONE        WANTED
 *     WANTED      WANTED    URGENT     NONE         WANTED      WANTED
 *     URGENT      URGENT    URGENT     AWAITED      URGENT      URGENT, or WANTED once it is no longer waited for
 *     AWAITED     URGENT    URGENT     -            NONE        the same
 *                                                               (*) as `want`, while describes are failing
 * Its table's schema. While a change is DUE, events and reads wait:
 *
 *     SETTLED --describe answered--> DUE --DDL done--> SETTLED
 *                                    DUE --DDL failed--> BLOCKED --DDL done--> SETTLED
 *
 * Each of its reads: queued --requested--> running --ended well--> gone. A running read has a ticket while it is in
 * flight; after a pause or a failure it stays running and resumes, unless it is restarted, which makes it queued again.
 */
#pragma once

#include "engine/history/object_versions.h"
#include "engine/reads/sample.h"
#include "engine/retry.h"
#include "events/change.h"
#include "salesforce/read/pause.h"
#include "schema/binding.h"
#include "schema/describe.h"
#include "state/object.h"
#include "state/read.h"

typedef enum {
    LIFE_SIGHTED, /* known by name only */
    LIFE_ADOPTED, /* kept in step by this run, and about to get its table */
    LIFE_DORMANT, /* has its table, but this run does not keep it in step */
    LIFE_ACTIVE,
} ObjectLife;

/* Oldest first. Only the first may have been requested. */
typedef struct {
    ReadTask *tasks;
    size_t count, capacity;
    Retry retry;
    bool halted; /* by the mass-delete stop, which holds repairs too */
} ReadQueue;

/* What the queue's first read has that is not stored. */
typedef struct {
    uint64_t ticket;                /* 0 unless it is in flight */
    Millis requested_at;            /* monotonic; TIME_NONE if an earlier run requested it */
    int64_t furthest;               /* the most rows that any attempt has got to */
    Sample *sample;                 /* its rows, if it is a spot check; else NULL */
    bool resumed;                   /* it may bring rows that it has brought before */
    bool is_listing;                /* it has ended, and its ids are being listed: see filters/leavers.h */
    bool any_touched;               /* _sfmirror_touched may have rows for it */
    ReadPause pause;                /* how its last turn ended */
    Millis job_since, job_check_at; /* monotonic, while that is PAUSE_FOR_JOB */
} FirstRead;

/* How its polls or audits come round in this run. */
typedef struct {
    Millis every;       /* as the settings ask; 0 until it has been scheduled */
    unsigned doublings; /* of that, so that the allowance lasts */
    Millis changed_at;  /* Salesforce's time when one of them last changed a row; 0 if none has */
    unsigned unserved;  /* shared calls in a row that did not serve it */
    Millis alone_until; /* monotonic: it shares none before then */
} Cadence;

/* What this run's reads have established. */
typedef struct {
    Millis caught_up_at; /* monotonic: the request of the last finished read that left nothing behind */
    StrList refused_stamps;
    bool swept;         /* all of its ids have been compared with the org's */
    bool had_last_call; /* since the run became idle, it has had its chance to queue what was due */
    bool changed_keys;  /* a read has written to its table, which a foreign key of the user's ties to rows */
} ReadHistory;

typedef struct {
    bool waiting; /* _sfmirror_repair may have rows for it */
    Retry retry;
} RepairQueue;

typedef enum {
    DESCRIBE_NONE,
    DESCRIBE_WANTED,  /* to be requested when its retry is due */
    DESCRIBE_URGENT,  /* to be requested before any that is only wanted */
    DESCRIBE_AWAITED, /* an urgent one is in flight */
} DescribeNeed;

typedef struct {
    DescribeNeed need;
    Retry retry;
    unsigned unexplained;  /* describes still to ask for, because a new schema id has shown no change yet */
    bool wants_visibility; /* with the next describe */
} DescribeState;

typedef enum { SCHEMA_SETTLED, SCHEMA_DUE, SCHEMA_BLOCKED } SchemaPhase;

/* DDL that no row waits for. */
typedef enum { UPKEEP_COMMENTS = 1, UPKEEP_INDEXES = 2, UPKEEP_ANALYZE = 4, UPKEEP_TABLE_COMMENT = 8 } Upkeep;

typedef struct {
    Describe *pending; /* what the table does not match yet */
    char *old_label;   /* the one that the table's comment had, while UPKEEP_TABLE_COMMENT is owed */
    unsigned upkeep;   /* the Upkeep that is owed */
    Retry retry;
} DdlState;

typedef struct {
    ObjectRecord record;
    ObjectRecord stored; /* object.c's: the record as last stored, without a table */
    ObjectLife life;
    Bindings bindings;

    ReadQueue reads;
    FirstRead first_read;
    ReadHistory history;
    Cadence cadence;
    RepairQueue repairs;
    DescribeState describe;
    DdlState ddl;
    ObjectVersions versions;

    uint64_t events[CHANGE_TYPE_COUNT]; /* in this run */
} Object;

/* One that has no table in the target yet. It takes this one over. */
Object *object_new(Table *table);

/* Takes the record over. */
Object *object_from_stored(ObjectRecord record);
void object_free(Object *object);

static inline const char *object_name(const Object *object)
{
    return object->record.table->object;
}

static inline bool object_has_table(const Object *object)
{
    return object->life == LIFE_DORMANT || object->life == LIFE_ACTIVE;
}

/* Whether this run keeps it in step. */
static inline bool object_is_active(const Object *object)
{
    return object->life == LIFE_ADOPTED || object->life == LIFE_ACTIVE;
}

void object_note_table(Object *object);
void object_activate(Object *object);

/* Whether object_store has anything to write. An object with no table has no stored record. */
bool object_has_changed(const Object *object);

/* Inside a transaction. If that is not committed, the object is only good for object_free. */
bool object_store(Object *object, Sink *sink, Err *err);

/* Whether a read, repair or describe of it has been given up on. */
bool object_has_failed(const Object *object);

/* The transitions of DescribeNeed. */
void object_want_describe(Object *object);
void object_ask_describe(Object *object);
void object_describe_requested(Object *object);
void object_describe_answered(Object *object);
void object_describe_failed(Object *object, bool still_waited_for);

/* Whether a describe has yet to be requested. */
static inline bool object_wants_describe(const Object *object)
{
    return object->describe.need == DESCRIBE_WANTED || object->describe.need == DESCRIBE_URGENT;
}

static inline bool object_awaits_describe(const Object *object)
{
    return object->describe.need == DESCRIBE_URGENT || object->describe.need == DESCRIBE_AWAITED;
}

static inline SchemaPhase object_schema_phase(const Object *object)
{
    if (!object->ddl.pending)
        return SCHEMA_SETTLED;
    return object->ddl.retry.failures == 0 ? SCHEMA_DUE : SCHEMA_BLOCKED;
}

/* Whether its columns are about to change, so that events and reads must wait. */
static inline bool object_awaits_schema(const Object *object)
{
    return object_awaits_describe(object) || object_schema_phase(object) == SCHEMA_DUE;
}

/* A run's `index` setting decides afresh whether any are owed. */
static inline void object_owe_indexes(Object *object, bool owed)
{
    object->ddl.upkeep = (object->ddl.upkeep & ~(unsigned)UPKEEP_INDEXES) | (owed ? UPKEEP_INDEXES : 0U);
}

/* Asserts what holds of every object between two calls of the engine. */
void object_assert_sound(const Object *object);
