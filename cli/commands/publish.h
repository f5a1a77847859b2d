/* `publish`: brings the lake up to date, once or on and on; or compares it with the mirror; or prints the SQL that
 * registers its tables. */
#pragma once

#include "cli/commands/command.h"

CommandRun cmd_publish;
