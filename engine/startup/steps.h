/* What a start-up plan is made of: steps, and problems that stand in their way. Plain data, with the words that people
 * are shown for it. A plan owns all that it points to, so it outlives the state that it was made from. */
#pragma once

#include "base/arena.h"
#include "base/err.h"

typedef enum {
    /* Of the whole mirror. */
    STARTUP_AWAIT_OBJECTS,   /* none is known yet, and events will name them */
    STARTUP_MOVE_TO_ORG,     /* forget all that came from the org in `detail`, and load every object in place */
    STARTUP_SAVE_SETTINGS,   /* store those that the next run compares its own with */
    STARTUP_CLEAR_POSITION,  /* it is of the channel and transport in `detail` */
    STARTUP_EXPIRE_POSITION, /* Salesforce no longer has its events */
    STARTUP_SAVE_CHANNEL,

    /* Of an object, whether or not this run mirrors it. */
    STARTUP_CLEAR_EXCLUDED, /* erase the values of `fields` */
    STARTUP_CLEAR_TO_HASH,  /* the same; their columns then come back like any others */
    STARTUP_REMOVE_FLAGGED, /* the rows that soft deletes kept */
    STARTUP_RETIRE,
    STARTUP_REMAKE_TABLE,  /* `detail` completes "the table ..." */
    STARTUP_SAVE_IDENTITY, /* its table is intact under the identity in `detail`, as after a restore */

    /* Of an object that this run is to mirror. */
    STARTUP_SKIP, /* the org refuses it, and it has no table */
    STARTUP_CREATE_TABLE,
    STARTUP_ADOPT_TABLE,   /* that another tool left */
    STARTUP_CLEAR_ADOPTED, /* erase that table's columns in `fields`, which are names in SQL */
    STARTUP_START_HISTORY,
    STARTUP_RESUME_HISTORY,
    STARTUP_REMAKE_VERSIONS, /* `detail` completes "the versions table ..." */
    STARTUP_REVIEW_HISTORY,  /* its table was damaged or is adopted, so rows are compared with versions once loaded */
    STARTUP_STOP_HISTORY,
    STARTUP_REFILTER, /* its condition in `where` has changed, so it counts as never loaded */
    STARTUP_STREAM,
    STARTUP_POLL,
    STARTUP_LOAD,
    STARTUP_RELOAD,      /* a load that nobody asked for; `detail` completes "the table ..." */
    STARTUP_RESUME_LOAD, /* one is queued already */
    STARTUP_CATCH_UP,
    STARTUP_RETRY_DESCRIBE, /* the org refuses it, and it has a table */
    STARTUP_EVOLVE,         /* make its table match its describe */

    /* What the STARTUP_EVOLVE before them comes to for `fields`. They are not carried out one by one, because DDL may
     * have to wait for a lock, and is planned again then. */
    STARTUP_LOAD_FIELDS,
    STARTUP_RETIRE_FIELDS,
    STARTUP_KEEP_JOINED, /* they join an excluded part: no longer written, and not erased */

    STARTUP_STEP_KIND_COUNT,
} StartupStepKind;

typedef struct {
    StartupStepKind kind;
    const char *object; /* NULL for the whole mirror */
    size_t org_index;   /* for an object that this run is to mirror, its place in OrgFacts */
    StrList fields;
    const char *detail;
} StartupStep;

typedef enum {
    PROBLEM_OTHER_ORG,
    PROBLEM_NOTHING_TO_ADOPT,
    PROBLEM_EXCLUDED_STORED,
    PROBLEM_CANNOT_HASH, /* there is no key, or the field holds ids */
    PROBLEM_FLAGGED_ROWS,
    PROBLEM_OBJECT_REFUSED,
    PROBLEM_MISTYPED_EXCLUSION,
    PROBLEM_MISTYPED_ROW_FILTER,
    PROBLEM_NAME_TAKEN,
    PROBLEM_NOT_ADOPTABLE,
    PROBLEM_TOO_WIDE,
    PROBLEM_NO_ROOM_TO_GROW, /* a run goes on with it: the table waits for its new columns */
    PROBLEM_LEFT_OUT,        /* and with this: an object that only a glob asks for can have no table */
    PROBLEM_NO_OBJECTS,
} StartupProblemKind;

typedef struct {
    StartupProblemKind kind;
    const char *object;   /* NULL for the whole mirror */
    const char *forecast; /* for people, before the run */
    Err reason;           /* what the run fails with; its hint is the fix */
} StartupProblem;

/* A zeroed plan is empty. The steps are in the order of carrying out, and the problems in that of importance. */
typedef struct {
    Arena arena;
    StartupStep *steps;
    size_t step_count, step_capacity;
    StartupProblem *problems;
    size_t problem_count, problem_capacity;
} StartupPlan;

/* These copy what they are given. With no `forecast`, the reason's message serves. */
void startup_plan_add_step(StartupPlan *plan, StartupStep step);
void startup_plan_add_problem(StartupPlan *plan, StartupProblemKind kind, const char *object, const char *forecast,
                              const Err *reason);
void startup_plan_free(StartupPlan *plan);

/* Fails with the first problem that stops a run. No step of such a plan may be carried out. */
bool startup_plan_permits_run(const StartupPlan *plan, Err *err);

typedef enum {
    WEIGHT_ROUTINE,    /* part of most starts, so not worth a line */
    WEIGHT_NOTABLE,    /* work that the user asked for */
    WEIGHT_SURPRISING, /* perhaps not what the user meant */
} StepWeight;

/* A sentence is `before`, the objects or their fields, and `after`. */
typedef struct {
    StepWeight weight;
    const char *before, *after;
    const char *fix;          /* may be NULL */
    const char *detail_after; /* if set, the step's detail follows these words, so it needs a sentence of its own */
} StepWording;

StepWording startup_step_wording(StartupStepKind kind);

/* One sentence for steps of one kind, such as "would load Account, Case". Only a surprising one names them all. */
const char *startup_steps_sentence(const StartupStep *const *steps, size_t count, Arena *arena);
