/* What every command is given and gives back. When one starts, the settings are valid, the log is configured, and the
 * target (if the command has one) has been logged. `stop` is raised by TERM or INT.
 *
 * Each returns the exit status: EXIT_DONE, EXIT_PROBLEM, or command_failure(err), in which case the caller logs the
 * error. Results go to standard output through stdio; the caller flushes it, and fails if a write did. */
#pragma once

#include <assert.h>

#include "settings/command_table.h"
#include "settings/settings.h"

static inline int command_failure(const Err *err)
{
    assert(err->kind != ERR_NONE); /* or a failure would exit 0 */
    return (int)err->kind;
}

typedef int CommandRun(const Settings *settings, const Cancel *stop, Err *err);
