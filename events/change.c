/* The names of the types of change. */
#include "events/change.h"

#include <assert.h>

const char *change_type_name(ChangeType type)
{
    assert(type < CHANGE_TYPE_COUNT);
    static const char *const names[CHANGE_TYPE_COUNT] = {
        "CREATE",     "UPDATE",     "DELETE",       "UNDELETE",     "GAP_CREATE",
        "GAP_UPDATE", "GAP_DELETE", "GAP_UNDELETE", "GAP_OVERFLOW", "UNKNOWN",
    };
    return names[type];
}
