/* Hashed fields and erasures in the simulation. What counts as erased is what _sfmirror_erased says at that moment. */
#pragma once

#include "sim.h"

/* Has the story hash some of the fields. */
void sim_privacy_draw_hashing(Sim *sim);

/* What a column should hold for one of the org's values; empty for null. */
Str sim_privacy_stored_text(const Sim *sim, SimField field, Raw value, Arena *arena);

/* Asks the running engine to erase a record, or to let it back if it is erased. The request may be lost in a crash. */
void sim_privacy_request(Sim *sim, int object, int record);

bool sim_privacy_is_erased(Sim *sim, int object, int record);

/* Fails if an erased record has a row, a version or a rejection. */
void sim_privacy_check(Sim *sim);
