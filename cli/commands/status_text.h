/* `status` for people: one screen, with control characters from the mirror escaped. */
#pragma once

#include "cli/terminal.h"
#include "monitor/status.h"

void status_print(const Status *status, const Terminal *terminal);
