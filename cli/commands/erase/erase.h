/* The `erase` command. */
#pragma once

#include "cli/commands/command.h"

CommandRun cmd_erase;
