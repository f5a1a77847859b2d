/* Whether one API name may have been typed for another. */
#pragma once

#include "base/str.h"

#define NOT_NEAR SIZE_MAX

/* 0 for the same name in any case, more for a less likely slip, else NOT_NEAR. Beside a wrong letter or two, a slip may
 * be a missing namespace, `__c` or underscore. */
size_t name_remoteness(Str typed, Str name);

/* Such as Phone1__c and Phone2__c, which are more likely two fields than one mistyped. */
bool names_differ_in_digits_only(Str a, Str b);
