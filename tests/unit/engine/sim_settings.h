/* Row filters and reloads in the simulation. The org judges a condition by its text, as it comes with a read. */
#pragma once

#include "sim.h"

/* Gives each object one of a few conditions, or none. Only a refresh finds what a formula's verdict changes. */
void sim_settings_draw_filters(Sim *sim, SimField last_field);

/* The org's verdict. Every record matches NULL. */
bool sim_condition_holds(const char *condition, const SimRecord *record);

/* Whether the record matches its object's present condition. */
bool sim_settings_admit(const Sim *sim, int object, const SimRecord *record);

/* Fails if a row shows a value that the only condition that its object ever had rules out. */
void sim_settings_check_stored(Sim *sim, const SimMirror *mirror, Arena *arena);

/* Makes the change that sim->reload asks for, while the engine is down. */
void sim_settings_reload(Sim *sim);
