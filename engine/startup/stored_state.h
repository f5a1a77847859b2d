/* What a start-up plan must know of the target: the bookkeeping, and how each table has fared since the last run.
 * Gathering it writes nothing and takes no lock, so a reader may do it beside a running writer. */
#pragma once

#include "engine/mirror.h"
#include "engine/startup/org_facts.h"
#include "state/tables/adopted.h"

typedef enum {
    STORED_NOTHING,  /* the object is new, and has no table */
    STORED_UNLOADED, /* its table holds at most what events brought */
    STORED_LOADING,  /* a load is queued or under way */
    STORED_LOADED,
} StoredContents;

typedef struct {
    const ObjectRecord *record;
    StoredContents contents;
    HistoryRecord history;

    /* Zeroed unless the run is going to write to the table. */
    TableFacts facts;   /* of whatever has the table's name */
    const char *damage; /* completes "the table ..."; NULL if it is as sfmirror left it */

    /* The same two of its versions table, if its history is wanted. */
    TableFacts versions_facts;
    const char *versions_damage;

    /* Zeroed unless the run is to adopt the table. */
    TableSurvey survey;
    IdFaults id_faults;
} StoredObject;

/* Whether the run is to take over what has the name of a new object's table. */
static inline bool stored_object_is_adopted(const StoredObject *stored, const EngineOptions *options)
{
    return options->adopt && stored->contents == STORED_NOTHING && stored->facts.exists &&
           shape_traits(stored->record->table->shape)->tool;
}

/* It borrows from the mirror, and is good until that next changes. */
typedef struct {
    Arena arena;
    const Checkpoint *checkpoint;
    StoredObject *objects;
    size_t count;
    const Shape *shape;
    bool had_soft_deletes;
    size_t max_columns;
} StoredState;

/* Each described object of `org_facts` has an entry: the mirror learns of new ones, in memory only. With NULL for the
 * facts, no table is looked at. Free the state whether or not this fails. */
bool stored_state_gather(Mirror *mirror, const OrgFacts *org_facts, StoredState *state, Err *err);
void stored_state_free(StoredState *state);

/* The same for one object and its table. The texts live in the arena. */
bool stored_object_inspect(Mirror *mirror, const Object *object, Arena *arena, StoredObject *stored, Err *err);
