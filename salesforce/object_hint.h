/* Did-you-mean for the name of an object. It only ever adds to an error's hint. */
#pragma once

#include "salesforce/client.h"

/* Puts "Did you mean X?" before the hint of `err`, if the org lists an object X that can be queried and whose name is
 * near. It costs one API call, whose failure only means no suggestion. */
void object_hint_add(OrgClient *client, const char *typed, Err *err);
