/* What Salesforce's refusals mean, and what to do about them. Every refusal gets a class, known or not, and a new
 * one is one row in a table. No I/O. */
#pragma once

#include "salesforce/fault.h"

typedef struct {
    OrgFault fault;
    const char *hint; /* may be empty */
} OrgRefusal;

/* Of an API call. `code` and `message` may be empty. */
OrgRefusal org_refusal_of_call(long status, const char *code, const char *message);

/* Of a login, from its OAuth error and description. */
OrgRefusal org_refusal_of_login(const char *error, const char *description);
/* The same, for a person's sign-in, and for the renewal of a stored login. */
OrgRefusal org_refusal_of_sign_in(const char *error, const char *description);
OrgRefusal org_refusal_of_renewal(const char *error, const char *description);

/* Whether reading it takes View Setup and Configuration. */
bool org_is_setup_object(const char *object);

/* If the failure is a refusal of the object, gives it the most exact hint that is known. */
void org_refusal_hint_for_object(const char *object, Err *err);
