/* Checks that each include, exclude and index pattern matches something. A misspelt exclusion would store the very
 * field that it was meant to keep out. */
#pragma once

#include "check/checker.h"

/* Needs REACHED_OBJECTS. */
void check_patterns(Checker *checker);
