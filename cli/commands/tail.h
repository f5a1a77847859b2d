/* `tail`: prints a channel's events as lines that `apply` reads. It opens no target. */
#pragma once

#include "cli/commands/command.h"

CommandRun cmd_tail;
