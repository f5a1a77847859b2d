/* The part of the start-up plan that needs no org: settings that have changed so as to destroy stored values. No such
 * step is planned without the flag that allows it; a problem is, instead. Pure, like the rest of the plan. */
#pragma once

#include "engine/startup/steps.h"
#include "engine/startup/stored_state.h"

/* Appends to the plan, ending with STARTUP_SAVE_SETTINGS. */
void plan_settings(StartupPlan *plan, const EngineOptions *options, const StoredState *stored);
