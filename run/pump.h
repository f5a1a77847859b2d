/* Moves requests and answers between an engine and the org, on the real clock. It decides nothing. */
#pragma once

#include "engine/engine.h"
#include "run/reload/reload.h"

Now pump_now(Org *org);

/* Until the engine is done or fails, a stop is requested, or a reload is ready and the engine may hand over. */
bool pump_run(Engine *engine, Reload *reload, Err *err);

/* Shows the listener, if there is one, where the engine stands. */
void pump_observe(const Engine *engine, const FollowOptions *options);
