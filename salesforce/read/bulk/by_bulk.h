/* Reads an object, or a window of it, by a Bulk API 2.0 query job. The job's cursor is handed over before it is
 * waited for, so a restart does not pay for another; a result whose count is not the announced one fails. */
#pragma once

#include "salesforce/read/cursor.h"
#include "salesforce/read/reader.h"

/* Makes a new job unless the cursor's kind is CURSOR_BULK. Its last rows may be left in the pager. */
ReadOutcome read_by_bulk(Reader *reader, const ReadCursor *cursor, Err *err);

/* Each wait for a job is a share of the time so far, so a quick one is noticed quickly and one of an hour costs some
 * 100 calls. */
Millis bulk_poll_delay(Millis waited);
