/* The results of checks, for a terminal. */
#pragma once

#include "check/results.h"
#include "cli/terminal.h"

/* Failures first, and then warnings. Of many that differ only in their object, one is printed, with the others' names.
 */
void check_print_results(const Terminal *terminal, const CheckResults *results);
void check_print_summary(const Terminal *terminal, const CheckResults *results);
