/* Whether records can be told apart by their ids. A row is keyed by its id, so records that share one would collapse
 * into a single row: a read of such an object fails instead. */
#pragma once

#include "schema/name.h"
#include "schema/value.h"

/* Gives the id in 18 characters. It fails with ORG_LASTING for no id, and for the placeholder that objects such as
 * LoginEvent show; with ORG_PASSING for one that is garbled. */
bool record_id_read(Str text, char id[ID_SIZE], Err *err);

/* Fails with ORG_LASTING if two rows of one answer have the same id, their first value, and differ in another. */
bool record_ids_check_distinct(const Value *rows, size_t row_count, size_t field_count, Err *err);
