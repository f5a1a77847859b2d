/* What a day of `follow` would cost the org, beside its allowance. */
#pragma once

#include "check/checker.h"

/* From REACHED_OBJECTS, and after check_allowances. It sets the results' calls_per_day. */
void check_cost(Checker *checker);
