/* Fits a mirror to this run's org and settings, by carrying out the start-up plan. It decides nothing itself. If the
 * plan has a problem that stops the run, nothing is written. */
#pragma once

#include "engine/startup/org_facts.h"
#include "engine/stream/position.h"

/* The parts of the engine that the steps go through. */
typedef struct {
    Mirror *mirror;
    Failures *failures;
    Describing *describing;
    Position *position;
} StartupParts;

/* Takes over the describes of the facts, and leaves its last transaction for the caller to commit. *refused gets the
 * reason why an object that the user named has no table; its kind is ERR_NONE if there is no such object. */
bool startup_run(const StartupParts *parts, OrgFacts *org_facts, Err *refused, Err *err);
