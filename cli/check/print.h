/* The results of checks, for a terminal and as JSON. The JSON's keys and values are what users' scripts rely on. */
#pragma once

#include "base/buf.h"
#include "cli/check/results.h"
#include "cli/terminal.h"

void check_print_result(const Terminal *terminal, const CheckResult *result);
void check_print_summary(const Terminal *terminal, const CheckResults *results);

void check_add_json(Buf *out, const CheckResults *results);
