/* `follow` and `backfill`: run the engine. Either may be stopped at any moment, and goes on from its last commit. */
#pragma once

#include "cli/commands/command.h"

CommandRun cmd_follow, cmd_backfill;
