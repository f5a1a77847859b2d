/* Turns delivered events into the lines that `tail` prints. */
#pragma once

#include "settings/settings.h"

typedef struct TailLines TailLines;

/* The client describes objects whose events carry no types. */
TailLines *tail_lines_new(const Settings *settings, OrgClient *client);
void tail_lines_free(TailLines *lines);

/* Appends the event's line, unless its object is not wanted or it is unreadable. It fails, with nothing appended, only
 * when a describe does for a reason that is not the object's own. */
bool tail_lines_add(TailLines *lines, const Event *event, Buf *out, Err *err);
