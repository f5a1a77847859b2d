/* Texts that the org joins from the parts of a compound, such as a person's Name. Storing one would give an excluded or
 * hashed part away, so it is left out, unless it is hashed itself. Such a part is called excluded here. */
#pragma once

#include "schema/filter.h"
#include "schema/table.h"

/* The name of an excluded part that `field` holds, or NULL. */
const char *joined_excluded_part(const FieldFilter *filter, const Describe *describe, const char *field);

/* The same with no describe, going by the table's columns, the patterns, and the standard objects that have one. */
const char *joined_excluded_part_of_table(const FieldFilter *filter, const Table *table, const char *field);

/* Whether the filter lets a described field be stored: neither it nor a part that it joins is left out. */
bool joined_filter_allows(const FieldFilter *filter, const Describe *describe, const Field *field);
