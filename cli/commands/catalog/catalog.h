/* `catalog`: prints what the mirror knows of its tables and columns. It reads the target, and nothing else. */
#pragma once

#include "cli/commands/command.h"

CommandRun cmd_catalog;
