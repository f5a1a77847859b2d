/* The engine's state, shared by the files that make it up. Nothing outside engine/ includes this. */
#pragma once

#include "engine/engine.h"
#include "engine/stream/applier.h"
#include "engine/stream/outage.h"

typedef struct {
    bool wanted;
    uint64_t ticket; /* 0 unless a subscription is under way */
    Retry retry;
    StreamOutage outage;
    bool cancelled;        /* by the engine itself */
    bool connected;        /* the org has accepted the subscription under way */
    bool has_delivered;    /* it has brought events or a keepalive */
    bool may_have_backlog; /* nothing that it brought, and no read since, shows that no events are waiting */
    bool is_caught_up;     /* its latest reply said that nothing is waiting */
    bool went_silent;      /* the last one ended by saying nothing for too long */
    bool ever_connected;   /* in this run */
    bool held_up;          /* events are on their way, so silence is not quiet */
    bool slow_to_settle;   /* the last reply used all its credit, or the connection was lost since */
    bool drained;          /* no reply waited at the last tick */
    Millis requested_at, first_connected_at, connected_at, answered_at, heard_at, event_at; /* monotonic */
    Millis confirmed_at; /* monotonic: since when the org is known to deliver to it; else TIME_NONE */

    /* Where to resume. Events split from a merged one share a replay id, so an unfinished transaction resumes before
     * its last id, and the events that come again are skipped. */
    StreamStart first_start;
    Buf received, before;
    size_t same_id_count, to_skip;
    Millis arrived_at; /* Salesforce's time at the first event or position since there was none */

    /* A keepalive waits here until nothing is uncommitted. */
    bool idle_waiting;
    Millis idle_time;
    Buf idle_position;

    bool position_lost; /* to be cleared once the finished transactions are committed */
} Subscription;

typedef struct {
    uint64_t ticket;
    Retry retry;
    Millis checked_at; /* monotonic */
    Allowance events;
    int64_t events_since; /* delivered since that was learnt */

    bool api_paused;
    Retry api_retry;

    bool events_refused, events_under_reserve;
    Millis short_since; /* monotonic; TIME_NONE while there are events to spend */
    bool gave_up_position;
} Allowances;

typedef struct {
    uint64_t ticket;
    Object *object;
    ReadTask task;
    Arena arena;
    StrList ids;
    Map returned;
    size_t turn; /* the object to look at first */
} Repair;

struct Engine {
    Mirror mirror;
    const EngineOptions *options;
    Assembler assembler;
    Applier applier;
    Arena scratch; /* for one input */
    uint64_t random;
    bool channel_is_known; /* as in OrgFacts */

    Now now;
    Millis deadline, started_at; /* monotonic */
    Millis started_at_org;

    Request *first_request, *last_request;
    uint64_t last_ticket;

    Subscription stream;
    Allowances allowances;
    Repair repair;
    uint64_t describe_ticket;
    Object *described;
    Millis urgent_since; /* monotonic: when the latest request of LANE_URGENT was made */
    Err refused_object;  /* why one that the user named has no table, if its kind is set */

    Millis heartbeat_at, requests_at, table_check_at, expiry_at; /* monotonic: when each is next due */
    Millis commit_at; /* monotonic: when a transaction that holds only pages of a read is committed */
    bool must_commit; /* the open transaction holds something that should be seen at once */
    Err news;         /* for the checkpoint's last_error, if its kind is set */
    bool idle;        /* no event has come for until_idle */
    bool done;
    uint64_t reconnects;
    int64_t repairs_queued;
};

/* engine.c */

/* Whether a monotonic time has come. If not, the engine will be ticked by then. */
bool engine_is_due(Engine *engine, Millis at);

/* Appends a request, and gives it a ticket. */
Request *engine_request(Engine *engine, RequestKind kind, Lane lane);

/* Opens a transaction that the current or next tick commits. */
bool engine_begin(Engine *engine, Err *err);

/* Logs a failure that the run goes on from, and shows it in the checkpoint. */
void engine_report(Engine *engine, const Err *failure);

/* One request of LANE_URGENT is under way. */
bool engine_urgent_is_busy(const Engine *engine);

/* failures.c */

/* False, with err set, for a failure that ends the run: anything but a fault of the org that may pass or that concerns
 * one object. */
bool failure_is_survivable(const Err *failure, Err *err);

/* Schedules the next try, from a second upwards; or slowly, for what is not expected to pass soon. */
void retry_soon(Engine *engine, Retry *retry);
void retry_slowly(Engine *engine, Retry *retry);

/* How long the next try of a repair or describe may take, since the stream waits for it. */
Millis retry_time_limit(const Retry *retry);

/* Handles the failure of a read, repair or describe of the object. */
bool object_work_failed(Engine *engine, Object *object, Retry *retry, const Err *failure, Err *err);
void object_work_succeeded(Object *object, Retry *retry);

/* Whether absence alone would remove so many of the rows that the object must stop. If so, it says why, and the work
 * that found it is given up on. */
bool mass_delete_stops(Engine *engine, Object *object, Retry *retry, int64_t absent, int64_t rows);

/* subscription.c */

void subscription_init(Engine *engine);
void subscription_free(Subscription *stream);
bool subscription_reply(Engine *engine, const StreamReply *reply, Err *err);
bool subscription_ended(Engine *engine, const Err *failure, Err *err);
void subscription_tick(Engine *engine);

/* position.c */

/* Ends a transaction that has gone quiet, and commits what is finished together with its position. */
bool position_tick(Engine *engine, Err *err);
bool position_apply_ready(Engine *engine, Err *err);

/* For a run about to leave as idle. A slow reply looks like a quiet org, so unless the stream has shown that nothing is
 * waiting, this queues a catch-up of the streamed objects, and sets *queued. */
bool position_catch_up_if_unsure(Engine *engine, bool *queued, Err *err);

/* Forgets the replay id, and queues the reads that make up for it. */
bool position_clear(Engine *engine, Err *err);

/* describing.c */

/* Looks at an event before it is assembled: gives the object that mirrors it, or NULL, and asks for a describe if the
 * event suggests that the object has changed. */
bool describing_meet(Engine *engine, const Change *change, Object **object, Err *err);
bool describing_holds_stream(const Engine *engine);
bool describing_ended(Engine *engine, Input *input, Err *err);
bool describing_tick(Engine *engine, Err *err);

/* Changes the object's table to match object->pending, or leaves that for later. */
bool describing_evolve(Engine *engine, Object *object, Err *err);

/* reading.c */

bool reading_tick(Engine *engine, Err *err);
bool reading_page(Engine *engine, Object *object, const ReadPage *page, Err *err);
bool reading_ended(Engine *engine, Object *object, const Err *failure, Err *err);

/* Fills in a request for the task's fields and window. */
Request *reading_request(Engine *engine, const Object *object, const ReadTask *task, Lane lane);

/* Whether the object's schema is settled enough to read it, and the allowance permits. */
bool reading_is_possible(const Engine *engine, const Object *object);

/* schedule.c */

/* Queues the reads that come round by the clock, and those that other commands ask for. */
bool schedule_tick(Engine *engine, Err *err);

/* Whether a subscription that has no position yet has been delivering ever since the object was last read. */
bool object_is_watched(const Engine *engine, const Object *object);

/* How far an audit may read: audit_delay behind the stream. TIME_NONE while there is no stream time. */
Millis schedule_audit_horizon(const Engine *engine);

/* Reloads the object if Salesforce's clock has gone back behind what was read: the reads that follow would skip the
 * time between. */
bool schedule_mind_the_clock(Engine *engine, Object *object, Err *err);

/* How often to ask the org about something that a healthy stream would tell of. */
Millis schedule_idle_interval(const EngineOptions *options);

/* repairing.c */

bool repairing_tick(Engine *engine, Err *err);
bool repairing_page(Engine *engine, const ReadPage *page, Err *err);
bool repairing_ended(Engine *engine, const Err *failure, Err *err);
void repair_free(Repair *repair);

/* allowance.c */

void allowances_tick(Engine *engine);
void allowances_ended(Engine *engine, const Input *input);
void allowances_pause_api(Engine *engine, const Err *failure);
void allowances_events_refused(Engine *engine, const Err *failure);
void allowances_events_flow(Engine *engine);
bool allowances_permit_subscribing(const Engine *engine);

/* states.c */

/* Works out the states and synced_until from everything else, and opens a transaction if they have changed. */
bool states_update(Engine *engine, Err *err);

/* Whether any read, repair or schema change is under way or due, leaving out what has been given up on. */
bool states_has_work(const Engine *engine);
