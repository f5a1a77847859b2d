/* `init`: writes an annotated settings file that only its owner may read. It never overwrites one. */
#pragma once

#include "cli/commands/command.h"

CommandRun cmd_init;
