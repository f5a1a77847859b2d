/* The layout of TABLE__versions, as a Table. Each column of the mirrored table has the same index here, so a row can be
 * laid over a version; the fixed ones that a version has no use for are retired. The columns below follow them all. */
#pragma once

#include "schema/table.h"

typedef enum {
    VERSION_NUMBER,
    VERSION_VALID_FROM,
    VERSION_VALID_TO,
    VERSION_CHANGE,
    VERSION_CHANGED,
    VERSION_COLUMN_COUNT,
} VersionColumn;

/* What `_change` says. */
typedef enum {
    CAUSE_CREATE,
    CAUSE_UPDATE,
    CAUSE_DELETE,
    CAUSE_UNDELETE,
    CAUSE_LOAD, /* from here on, no event gave the version */
    CAUSE_READ,
    CAUSE_LEAVE,
} VersionCause;

Value version_cause_value(VersionCause cause);
VersionCause version_cause_of(Value change);

/* `present` names the columns that the versions table has. A retired field's column is live here if it is among them,
 * since its last values are carried from one version to the next. */
Table *versions_layout(const Table *table, const char *name, StrList present);

/* Puts the indexes of some of a table's fields in the order in which `_changed` names them. */
void versions_sort_fields(const Table *table, size_t *columns, size_t count);

static inline size_t versions_column(const Table *layout, VersionColumn column)
{
    return layout->column_count - VERSION_COLUMN_COUNT + column;
}

/* One past the last field. */
static inline size_t versions_fields_end(const Table *layout)
{
    return versions_column(layout, VERSION_NUMBER);
}
