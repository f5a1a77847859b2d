/* Changes what a `follow` mirrors while it runs: when it is asked to read its settings again, and when the globs take
 * other objects at a refresh. Either is a restart that keeps the lock. A dry run comes first, so what would not start
 * is refused while the old settings go on; then one engine ends at a commit, and the next begins from what is stored.
 * No setting is known here by name, other than those of the target.
 *
 *     IDLE --asked, or refresh due--> TRYING --passed--> READY --reload_take--> TAKEN --reload_keep, _undo--> IDLE
 *                                     TRYING --refused, or nothing new--> IDLE
 *                                     TRYING --org or target down--> WAITING --> TRYING
 *
 * Every call is for the writer's thread. */
#pragma once

#include "engine/engine.h"
#include "run/org_access.h"

typedef struct Reload Reload;

/* NULL, with ERR_USAGE, if the options cannot work. */
Reload *reload_new(const FollowOptions *options, Err *err);
void reload_free(Reload *reload);

/* The settings in force. They change only in reload_take and reload_undo. */
OrgAccess *reload_access(Reload *reload);

/* Call it several times a second; it waits for nothing. `engine` is NULL while none runs, and otherwise shows what was
 * refused. */
void reload_tend(Reload *reload, Engine *engine);

bool reload_is_ready(const Reload *reload);

/* Once no engine runs: puts what is ready in force, and gives the facts to start from, which the caller frees. */
void reload_take(Reload *reload, OrgFacts *org_facts);

/* Settles that there is no way back. Harmless at any other time. */
void reload_keep(Reload *reload);

/* The start failed although its dry run had passed. False if there are no earlier settings to go back to. */
bool reload_undo(Reload *reload, const Err *failure);

/* An engine has started, from fresh facts; or has ended, after which the access is the caller's alone. */
void reload_note_start(Reload *reload);
void reload_note_end(Reload *reload);
