/* The steps that follow from the `history` setting, and from how an object's versions table has fared. */
#pragma once

#include "engine/startup/steps.h"
#include "engine/startup/stored_state.h"

/* For an object that the run is going to write, once its own table is whole. */
void plan_history(StartupPlan *plan, const EngineOptions *options, const StoredObject *stored);
