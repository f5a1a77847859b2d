/* Person accounts keep their personal fields in a Contact, and Account's update events carry those fields only while
 * Contact is selected for Change Data Capture too, on any channel. */
#pragma once

#include "salesforce/client.h"
#include "schema/describe.h"

/* Whether `describe` is of an Account with person accounts, in an org that has not selected Contact. It asks the org
 * only about such an Account, and an org that will not say lacks nothing. */
bool person_accounts_lack_contact(OrgClient *client, const Describe *describe, bool *lack, Err *err);
