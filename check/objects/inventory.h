/* The org's objects, each with how it would be mirrored under the settings, or why it cannot be: what the `objects`
 * command and the web page show. It only reads, and needs no target. */
#pragma once

#include "base/json/document.h"
#include "settings/settings.h"

typedef enum { MIRRORED_NEVER, MIRRORED_BY_STREAM, MIRRORED_BY_POLL } MirrorMode;

typedef struct {
    const char *name, *label; /* the label may be NULL */
    int64_t rows;             /* Salesforce's estimate, or -1 */
    MirrorMode mode;
    bool selected;      /* the settings have it mirrored */
    int64_t calls;      /* its share of an idle day's API calls, if it is or were selected */
    const char *reason; /* why it is MIRRORED_NEVER; else NULL */
    const char *note;   /* why it is not selected although it could be, if that is not plain; else NULL */
} InventoryEntry;

typedef struct {
    Arena arena;
    InventoryEntry *entries; /* by name */
    size_t count;
    size_t selected;       /* in the whole org, whichever are shown */
    int64_t calls_per_day; /* what they cost on an idle day, as cost_project has it */
} Inventory;

/* Logs in, and lists the objects that any of the `shown` names and globs match; all of them if there are none. Free the
 * inventory whether or not this fails. */
bool inventory_take(const Settings *settings, StrList shown, const Cancel *stop, Inventory *inventory, Err *err);
void inventory_free(Inventory *inventory);

/* "stream", "poll" or NULL. */
const char *mirror_mode_name(MirrorMode mode);

/* The document of `objects --json`. Release it with json_free. */
Json *inventory_document(const Inventory *inventory);
