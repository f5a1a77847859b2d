/* What the writer holds of one object's history. Zeroed, the object has none. */
#pragma once

#include "schema/name.h"
#include "state/history/doubt.h"
#include "state/history/record.h"

typedef struct {
    HistoryRecord record;
    Table *layout;     /* of the versions table, or NULL; versions_table.h keeps it current */
    unsigned revision; /* that of the object's table when the layout was made */

    DoubtSummary doubts;         /* of _sfmirror_doubt. The count and the span may be too large, never too small */
    char settled_up_to[ID_SIZE]; /* where a pass over the doubts goes on; empty between passes */
    const char *broken_key;      /* a transaction that is being applied, and lacks some of the object's changes */
} ObjectVersions;
