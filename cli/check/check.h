/* What the checks of the `check` command share. Each reports its own results, and leaves what it learnt for the next.
 */
#pragma once

#include "cli/settings/settings.h"
#include "cli/terminal.h"
#include "engine/startup/org_facts.h"
#include "state/state.h"

typedef enum { CHECK_OK, CHECK_WARNING, CHECK_FAILED, CHECK_SKIPPED, CHECK_RESULT_COUNT } CheckResult;

typedef struct {
    const Settings *settings;
    const Cancel *stop;
    EngineOptions engine;
    Arena arena;

    Terminal terminal;
    Buf json; /* the results so far, with --json */
    int64_t tally[CHECK_RESULT_COUNT];

    Sink *sink; /* NULL if the target could not be read */
    Checkpoint checkpoint;
    ObjectRecord *records;
    size_t record_count;

    Org *org;
    OrgClient *client;
    bool can_stream; /* the settings suit the transport */
    StrList event_entities;
    OrgFacts org_facts;
    bool has_org_facts;
} Checker;

/* `name` says what was checked, in a word. `fix` may be NULL or empty. */
PRINTF_LIKE(5, 6)
void check_report(Checker *checker, CheckResult result, const char *name, const char *fix, const char *format, ...);

/* A failure from an error, with `fix` for one that has no hint. Yields false. */
bool check_report_err(Checker *checker, const char *name, const Err *err, const char *fix);

void check_print_summary(Checker *checker);

/* Appends to a list with commas. */
void check_list_add(Buf *list, const char *name);

/* Whether the object is to get its changes from events. */
bool check_is_streamed(const Checker *checker, const ObjectFacts *object);

/* In the order that they run. One that returns false leaves nothing for the rest of its group to work with. */
void check_target(Checker *checker);
void check_temporary_folder(Checker *checker);

bool check_settings(Checker *checker);
bool check_login(Checker *checker);
bool check_api(Checker *checker);
void check_allowances(Checker *checker);

void check_objects(Checker *checker);
void check_permissions(Checker *checker);
void check_selection(Checker *checker);
void check_shield(Checker *checker);
void check_subscription(Checker *checker);
void check_patterns(Checker *checker);

void check_org_identity(Checker *checker);
void check_next_run(Checker *checker);
