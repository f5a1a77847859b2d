/* Adds versions to some of one object's records, in memory, and then writes them together. It keeps each record's
 * versions numbered, in order of time, and joined end to start. Whether a state deserves a version is for the caller to
 * know; a state that changes nothing gets none. */
#pragma once

#include "engine/history/trail.h"
#include "engine/mirror.h"
#include "schema/person.h"
#include "state/history/versions.h"

typedef struct {
    Value **items;
    size_t count, capacity;
} VersionList;

/* Its members are chain.c's. */
typedef struct {
    Mirror *mirror;
    Object *object;
    const Table *table, *layout;
    Arena *arena;
    PersonColumns person;
    size_t stamp_column;
    size_t *by_name, field_count; /* the columns of fields that are written, sorted by API name */
    Map latest;
    VersionList added;
    StoredVersion *closed;
    size_t closed_count, closed_capacity;
    Buf changed;
} Chains;

/* One record's. */
typedef struct {
    Chains *chains;
    Str id;
    Value *latest; /* NULL if the record has no version */
    bool latest_is_stored;
    RowAddress address; /* of a stored one */
} Chain;

/* Looks up the newest version of each record. Free the chains whether or not this fails. */
bool chains_open(Chains *chains, Mirror *mirror, Object *object, const Str *ids, size_t count, Arena *arena, Err *err);
bool chains_write(Chains *chains, Err *err);
void chains_free(Chains *chains);

/* Once for each record. */
Chain chain_of(Chains *chains, Str id);

/* Whether the open version says that the record exists. */
bool chain_is_live(const Chain *chain);

/* Adds a `load`, `read` or `leave` version if the row, which must be whole, differs from the open one. Returns true if
 * instead they differ only in what events do not keep current, so that the open version is to be amended. */
bool chain_catch_up(Chain *chain, const RowImage *row, bool has_left);

/* Adds the versions of a trail's steps. The open version must be up to date with the trail's start, or `start` have the
 * row. A step of the transaction that gave the open version replaces that. */
bool chain_follow(Chain *chain, const Trail *trail, const Value *start, Err *err);

/* Takes the stored open version back if the transaction gave it, because more of that has turned out to be missing. */
bool chain_retract(Chain *chain, const char *transaction_key, Err *err);

/* The column of the time at which the org last changed a record, or NO_COLUMN. */
size_t chains_stamp_column(const ObjectRecord *record);
