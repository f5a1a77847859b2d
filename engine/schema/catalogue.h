/* Keeps what a describe says for people beyond its columns: the object's label, and the picklists of the fields that
 * are mirrored. */
#pragma once

#include "engine/mirror.h"

/* Once the object's table matches the describe. It leaves a transaction open. */
bool catalogue_keep(Mirror *mirror, Object *object, const Describe *describe, Err *err);
