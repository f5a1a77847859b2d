/* Checks the lake, if one is set: that its store can be listed and written, and refuses to create a file twice. For
 * that it writes one small file there, and removes it. */
#pragma once

#include "check/checker.h"

void check_lake(Checker *checker);
