/* Checks of the places that a run writes to. The target is opened only for reading, and no lock is taken. */
#pragma once

#include "check/checker.h"

/* Sets checker->mirror if the target can be read; check_target_close lets go of it. */
void check_target(Checker *checker);
void check_target_close(Checker *checker);

void check_temporary_folder(Checker *checker);
