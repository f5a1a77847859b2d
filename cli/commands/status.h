/* `status`: shows the verdict on a mirror. It reads the target, and nothing else. */
#pragma once

#include "cli/commands/command.h"

CommandRun cmd_status;
