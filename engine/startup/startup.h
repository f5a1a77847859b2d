/* Fits a mirror to this run's org and settings, by carrying out the start-up plan. It decides nothing itself. If the
 * plan has a problem that stops the run, nothing is written. */
#pragma once

#include "engine/engine.h"

/* Takes over the describes of `org_facts`, and commits. */
bool startup_run(Engine *engine, OrgFacts *org_facts, Err *err);
