/* Whether records can be told apart by their ids. A row is keyed by its id, so records that share one would collapse
 * into a single row: a read of such an object fails instead. */
#pragma once

#include "schema/name.h"
#include "schema/value.h"

/* Gives the id in 18 characters. It fails with ORG_LASTING for the placeholder that objects such as LoginEvent show,
 * and with ORG_PASSING for an empty or garbled one, as a damaged reply may have. */
bool record_id_read(Str text, char id[ID_SIZE], Err *err);

/* The same for a JSON record, where an Id of null is no accident, and so is ORG_LASTING. */
bool record_id_of(const Json *record, char id[ID_SIZE], Err *err);

/* Fails with ORG_LASTING if two rows of one answer have the same id, their first value, and differ in another. */
bool record_ids_check_distinct(const Value *rows, size_t row_count, size_t field_count, Err *err);
