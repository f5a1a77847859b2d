/* Reads what is too much for one query, in ranges that are halved until the org can answer. No record that was
 * there when the read began is passed over. */
#pragma once

#include "salesforce/read/cursor.h"
#include "salesforce/read/reader.h"

/* Goes on from the cursor's range. If that is RANGE_WHOLE, err says why one query for everything failed. */
ReadOutcome read_by_ranges(Reader *reader, const ReadCursor *cursor, Err *err);
