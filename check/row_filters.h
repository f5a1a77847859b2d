/* Puts each condition of `where` to the org, joined to a clause of sfmirror's as a read would send it. */
#pragma once

#include "check/checker.h"

void check_row_filters(Checker *checker);
