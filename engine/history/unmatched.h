/* A slip in `history` loses a past that cannot be had again, so an entry that matches nothing gets a notice. */
#pragma once

#include "engine/mirror.h"

/* Restates those notices, from the objects that the mirror knows of. */
void history_report_unmatched(Mirror *mirror);
