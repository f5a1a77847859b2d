/* The first stage of a verification. It meets each of an object's records and rows once, in bounded memory, and
 * concludes no failure: a row that seems wrong only becomes a suspect. */
#pragma once

#include "verify/verifier.h"

/* `object` is a place in the report, whose comparison has been planned. */
bool verify_scan(Verifier *verifier, size_t object, Err *err);
