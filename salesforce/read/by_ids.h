/* Reads records by id. After a success, each id that brought no row has been denied by queryAll, which sees deleted
 * and archived records too. */
#pragma once

#include "salesforce/read/reader.h"

/* Its last rows may be left in the pager. */
bool read_by_ids(Reader *reader, StrList ids, Err *err);
