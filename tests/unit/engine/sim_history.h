/* Checks the simulated mirror's versions against the org's true past. Each failure goes to sim_fail. */
#pragma once

#include "sim.h"

/* For a mirror at rest: the versions are joined, the open ones equal the rows, and each is a state that its record had.
 */
void sim_history_check(Sim *sim);

/* For a stream that was whole from this state of the org's history on: each transaction gave exactly its versions. */
void sim_history_check_complete(Sim *sim, size_t first_state);
