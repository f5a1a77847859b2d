/* Reads records by id. After a success, each id that brought no row has been denied by queryAll, which sees deleted
 * and archived records too. */
#pragma once

#include "salesforce/read/reader.h"

/* Its last rows may be left in the pager. With a `condition`, those that fail it are denied too. */
bool read_by_ids(Reader *reader, StrList ids, const char *condition, Err *err);

/* A condition needs a query, whose URL holds the fields too. This says whether enough ids fit beside them. */
bool read_by_ids_suits_condition(const Reader *reader, const char *condition);
