/* Reads an object, or a window or range of it, by REST queries. Each page that has a next one is handed over with
 * the cursor of that next. */
#pragma once

#include "salesforce/read/cursor.h"
#include "salesforce/read/reader.h"

/* Starts afresh if the cursor's kind is CURSOR_START. Its last rows may be left in the pager. */
ReadOutcome read_by_query(Reader *reader, const ReadCursor *cursor, Err *err);
