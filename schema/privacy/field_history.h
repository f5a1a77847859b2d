/* Salesforce's field-history objects, whose rows hold the old and new values of another object's records:
 * ContactHistory, OpportunityFieldHistory, Invoice__History. */
#pragma once

#include "schema/table.h"

bool field_history_is_of(const char *history_object, const char *object);

/* The column that names the record which a row tells of; NO_COLUMN if the table is no field history, or lacks it. */
size_t field_history_parent_column(const Table *table);
