/* Tells what `follow` would do at its start. It reports the engine's own plan and decides nothing itself, so the two
 * cannot disagree. */
#pragma once

#include "check/checker.h"

/* At any stage: it says so if it lacks what it needs. */
void check_next_run(Checker *checker);
