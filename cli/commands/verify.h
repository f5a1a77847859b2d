/* `verify`: compares the mirror with the org. It writes nothing without --repair. */
#pragma once

#include "cli/commands/command.h"

CommandRun cmd_verify;
