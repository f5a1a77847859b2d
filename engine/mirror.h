/* A mirror as its writer holds it: the bookkeeping in memory, and the open transaction.
 *
 * Memory runs ahead of the target inside a transaction, so after any failure the Mirror is only good for
 * mirror_record_failure and mirror_close. */
#pragma once

#include "base/name_map.h"
#include "base/text/name_list.h"
#include "engine/notices.h"
#include "engine/object.h"
#include "engine/options.h"
#include "schema/pattern_review.h"
#include "schema/projection.h"
#include "state/checkpoint.h"
#include "state/rejected.h"

/* Finished reads of one kind. */
typedef struct {
    NameList objects;
    int64_t rows;
} ReadTally;

typedef struct {
    Sink *sink;
    const EngineOptions *options;
    const Shape *shape;
    Checkpoint checkpoint;
    Notices *notices;
    ErasedIds erased;
    PatternReview patterns; /* against the names that this run has met */
    Object **objects;
    size_t object_count, object_capacity;
    Map by_name; /* as the org spells them, which is how events do */
    NameMap by_any_case;
    Arena names;
    int64_t last_task_number;
    ReadTally unlogged_reads[READ_REPAIR]; /* by ReadKind; read_log.c's */

    Millis org_time; /* Salesforce's, kept current by the owner; TIME_NONE with no org */
    bool claimed, in_transaction;
    bool stream_is_busy; /* events have come lately, so reads keep out of the way of more; also the owner's */
    bool commit_is_due;  /* the open transaction holds something that should be seen at once */
    Err news;            /* for the checkpoint's last_error, if its kind is set */
    int64_t unresolved;  /* rejections, as of the last commit */
    bool rejections_changed;
    bool owes_scrub; /* the open transaction clears values whose bytes must go too */

    uint64_t duplicates, repairs, rejections, schema_changes; /* in this run */
    int64_t rows_read;                                        /* from the org, since the last sample was stored */
} Mirror;

/* Loads the bookkeeping, and writes nothing. Close the mirror whether or not this fails. */
bool mirror_open(Mirror *mirror, Sink *sink, const EngineOptions *options, Err *err);
void mirror_close(Mirror *mirror);

static inline bool mirror_has_org(const Mirror *mirror)
{
    return mirror->options->mode != MODE_APPLY;
}

static inline Projection mirror_projection(const Mirror *mirror, const Object *object)
{
    return projection_without(projection_of(&mirror->options->filter, object->record.table), &mirror->erased);
}

/* The command that a claim records. */
const char *mirror_command(const EngineOptions *options);

/* Ignoring case; NULL if there is none. */
Object *mirror_find(Mirror *mirror, const char *name);

/* Whether the columns of any object are about to change, so that no event may be applied. */
bool mirror_awaits_schema(const Mirror *mirror);

/* An object that has no table yet. */
Object *mirror_add(Mirror *mirror, const char *name);

/* Opens a transaction unless one is open, and the first time claims the mirror. */
bool mirror_begin(Mirror *mirror, Err *err);

/* The same, for a transaction that the current or next tick of the engine is to commit. */
bool mirror_begin_prompt(Mirror *mirror, Err *err);

/* Stores the checkpoint and the changed objects with whatever else was written, if a transaction is open. */
bool mirror_commit(Mirror *mirror, Err *err);
void mirror_rollback(Mirror *mirror);

/* A commit of a transaction that has changed no other object, which spares looking at each of them. */
bool mirror_commit_object(Mirror *mirror, Object *object, Err *err);

/* Both inside a transaction. */
void mirror_set_state(Mirror *mirror, RunState state);
void mirror_note_error(Mirror *mirror, const Err *failure);

/* Logs a failure that the run goes on from, and has the next tick show it in the checkpoint. */
void mirror_report(Mirror *mirror, const Err *failure);

/* Abandons the open transaction, and stores only a state and its reason. */
bool mirror_record_failure(Mirror *mirror, RunState state, const Err *failure, Err *err);

/* Whether an event that cannot be decoded may hold what must not be stored, so that only its digest is kept. */
bool mirror_hides_events(const Mirror *mirror);

/* Keeps what could not be understood or stored, inside a transaction. It sets the time, and hides the payload if the
 * settings demand that. */
bool mirror_reject(Mirror *mirror, Rejection rejection, Err *err);

/* Inside a transaction. */
bool mirror_queue_repairs(Mirror *mirror, Object *object, const char *reason, const Str *ids, size_t count, Err *err);

/* Sets a text to the message with its hint, or to NULL. */
void error_text_set(char **text, const Err *failure);
