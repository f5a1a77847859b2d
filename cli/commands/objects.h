/* `objects`: lists the org's objects, with how each would be mirrored or why it cannot be. It changes nothing. */
#pragma once

#include "cli/commands/command.h"

CommandRun cmd_objects;
