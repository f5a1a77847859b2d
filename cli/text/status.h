/* `status` for people: one screen, with control characters from the mirror escaped. */
#pragma once

#include "cli/terminal.h"
#include "monitor/status.h"

typedef enum { STATUS_BRIEF, STATUS_ALL } StatusDetail;

/* With many objects, the findings come first; and unless all is asked for, only the notable objects are listed. */
void status_print(const Status *status, StatusDetail detail, const Terminal *terminal);
