/* What sort of thing a listed object is, as far as the list tells: one of the org's data, one that cannot be kept as
 * rows, or one that is rarely meant. No I/O. */
#pragma once

#include "salesforce/objects/list.h"

typedef enum {
    KIND_DATA,

    /* These can be mirrored. */
    KIND_SETUP,
    KIND_SHARE,
    KIND_FEED,
    KIND_HISTORY,

    /* These cannot. */
    KIND_CHANGE_EVENT,
    KIND_PLATFORM_EVENT,
    KIND_EXTERNAL,
    KIND_BIG,
    KIND_NOT_QUERYABLE,
    KIND_NEEDS_FILTER,
    KIND_WITHOUT_IDS,
    KIND_RESERVED_NAME,

    OBJECT_KIND_COUNT,
} ObjectKind;

ObjectKind object_kind_of(const ObjectList *list, const ListedObject *object);

/* Share, Feed or History, with which the names of that kind end; NULL for another kind. */
const char *object_kind_ending(ObjectKind kind);

/* Why a glob leaves such an object out, for people; NULL for KIND_DATA. */
const char *object_kind_reason(ObjectKind kind);
