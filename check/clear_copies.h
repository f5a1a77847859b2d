/* Warns of the places where a hashed or excluded field's values would be stored in the clear after all: a field-history
 * object, and a formula that names the field. */
#pragma once

#include "check/checker.h"

void check_clear_copies(Checker *checker);
