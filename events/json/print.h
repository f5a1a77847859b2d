/* Writes a Change as JSON, losing nothing. */
#pragma once

#include "events/change.h"

/* Appends the change as one line of JSON, without the newline, in the form that `tail` prints and `apply` reads back
 * to the same Change: a Streaming API message with nested compounds, a changedFields list of names, diffs as
 * {"diff": ...}, and beside the payload a "types" object from each path to its declared type's name.
 * The parts of a compound must be neighbours in `fields`, as they are in every decoded Change. */
void change_add_json(Buf *out, const Change *change, const char *channel);
