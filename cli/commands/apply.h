/* `apply`: applies recorded events, with no org. What it committed before a failure stays, and is counted. */
#pragma once

#include "cli/commands/command.h"

CommandRun cmd_apply;
