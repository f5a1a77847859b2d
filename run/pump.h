/* Moves requests and answers between an engine and the org, on the real clock. It decides nothing. */
#pragma once

#include "engine/engine.h"
#include "run/follow_options.h"

Now pump_now(Org *org);

/* Until the engine is done or fails, or a stop is requested. */
bool pump_run(Engine *engine, Org *org, const FollowOptions *options, Err *err);

/* Shows the listener, if there is one, where the engine stands. */
void pump_observe(const Engine *engine, const FollowOptions *options);
