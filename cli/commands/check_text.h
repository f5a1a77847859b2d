/* The results of checks, for a terminal. */
#pragma once

#include "check/results.h"
#include "cli/terminal.h"

void check_print_result(const Terminal *terminal, const CheckResult *result);
void check_print_summary(const Terminal *terminal, const CheckResults *results);
