/* `check`: runs every check that earlier failures leave possible. It changes nothing, anywhere. */
#pragma once

#include "cli/commands/command.h"

CommandRun cmd_check;
