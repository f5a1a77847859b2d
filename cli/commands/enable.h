/* `enable`: turns Change Data Capture on for objects. No other command changes the org's set-up. */
#pragma once

#include "cli/commands/command.h"

CommandRun cmd_enable;
