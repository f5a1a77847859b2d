/* Reads an object, or a window or range of it, by REST queries. Each page that has a next one is handed over with
 * the cursor of that next. */
#pragma once

#include "salesforce/read/cursor.h"
#include "salesforce/read/reader.h"

/* Starts afresh if the cursor's kind is CURSOR_START. Its last rows may be left in the pager. */
ReadOutcome read_by_query(Reader *reader, const ReadCursor *cursor, Err *err);

/* For a call that reads share: the request for the first page, unless the fields are too many for one query; and what
 * comes of the reply to it. */
bool read_first_page_path(Reader *reader, Buf *path);
ReadPause read_first_page_from(Reader *reader, Str reply);
