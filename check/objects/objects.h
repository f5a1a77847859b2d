/* Checks of the objects to mirror: that the user sees all of them, and that their events will arrive. The objects are
 * chosen by the code that chooses them for a run. */
#pragma once

#include "check/checker.h"

/* Needs REACHED_API. It reaches REACHED_OBJECTS, which the rest need, unless the org cannot be asked. */
void check_objects(Checker *checker);

void check_permissions(Checker *checker);
void check_selection(Checker *checker);
void check_shield(Checker *checker);
