/* A start that writes nothing: it asks the org and makes the start-up plan, on a thread and a connection of its own, so
 * that the running engine neither waits for it nor suffers if it fails. */
#pragma once

#include "run/org_access.h"

typedef enum {
    DRY_RUN_SETTINGS, /* whether a process could start with these settings */
    DRY_RUN_MATCHES,  /* whether their globs now take other objects; only if so is the start tried */
} DryRunKind;

typedef enum { DRY_RUN_FAILED, DRY_RUN_NO_CHANGE, DRY_RUN_PASSED } DryRunOutcome;

typedef struct DryRun DryRun;

/* Until the dry run has ended, the caller may use the access's Org and options, and nothing else of it. */
DryRun *dry_run_start(DryRunKind kind, OrgAccess *access);
bool dry_run_is_over(const DryRun *dry_run);

/* Both free it. If it passed, the facts are those for the real start, and the caller's to free. */
DryRunOutcome dry_run_finish(DryRun *dry_run, OrgFacts *org_facts, Err *err);
void dry_run_abandon(DryRun *dry_run);
