/* What the checks share: each reports its own results here, and leaves what it has learnt for the next. */
#pragma once

#include "check/results.h"
#include "engine/mirror.h"
#include "engine/startup/org_facts.h"
#include "settings/settings.h"

/* How far the checks have got with the org. Each stage includes those before it. */
typedef enum { REACHED_NOTHING, REACHED_SETTINGS, REACHED_LOGIN, REACHED_API, REACHED_OBJECTS } OrgStage;

typedef struct {
    const Settings *settings;
    const Cancel *stop;
    EngineOptions engine; /* as `follow` would have them */
    Arena arena;
    CheckResults *results;
    const char *object; /* that the results being reported are about, or NULL */

    Mirror *mirror; /* on a sink that only reads; NULL if the target could not be read */

    OrgStage stage;
    Org *org; /* with `client`, from REACHED_SETTINGS */
    OrgClient *client;
    bool can_stream;        /* the settings suit the transport */
    StrList event_entities; /* from REACHED_API */
    OrgFacts org_facts;     /* from REACHED_OBJECTS */
} Checker;

/* `name` says what was checked, in a word. `fix` may be NULL or empty. */
PRINTF_LIKE(5, 6)
void check_report(Checker *checker, CheckLevel level, const char *name, const char *fix, const char *format, ...);

/* A failure from an error, with `fix` for one that has no hint. */
void check_report_err(Checker *checker, const char *name, const Err *err, const char *fix);

/* Appends to a list with commas. */
void check_list_add(Buf *list, const char *name);
