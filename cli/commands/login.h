/* `login` and `logout`. */
#pragma once

#include "cli/commands/command.h"

CommandRun cmd_login, cmd_logout;
