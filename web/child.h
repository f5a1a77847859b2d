/* Runs a command of this same program as a child process, under the settings that `ui` was given, and passes its log
 * on. The child never outlives the thread that runs it, even if this process is killed. */
#pragma once

#include <sys/types.h>

#include "base/log.h"
#include "settings/settings.h"

typedef struct {
    LogLevel level;
    const char *message, *hint; /* the hint may be NULL */
} ChildEntry;

typedef struct {
    const Settings *launch;
    StrList words;      /* the command, with its own flags and arguments */
    const Cancel *stop; /* asks it to stop, and kills it if it does not */
    Cancel *hangup;     /* sends it SIGHUP, and is lowered again; may be NULL */

    /* Either may be NULL. */
    void (*on_start)(void *context, pid_t pid);
    void (*on_entry)(void *context, const ChildEntry *entry);
    void *context;
} ChildPlan;

typedef struct {
    int status; /* its exit status, or -1 if it has none */
    int signal; /* what ended it, or 0 */
    Err err;    /* its last words, unless the status is 0 */
} ChildEnd;

/* Returns when it has ended. */
ChildEnd child_run(const ChildPlan *plan);

/* The absolute path of this program, and the flags of `ui` that another command must repeat to have its settings. */
const char *child_program(Arena *arena);
StrList child_inherited_flags(const Settings *launch, Arena *arena);
