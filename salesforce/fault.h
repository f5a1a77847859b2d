/* The classes of a failure in talking to the org. Each ERR_ORG carries one, and it alone tells the caller whether,
 * and when, to try again. */
#pragma once

#include "base/err.h"

typedef enum {
    ORG_LASTING,      /* trying again will not help: permissions, a certificate, a malformed request */
    ORG_PASSING,      /* a 5xx, a timeout, a cut or silent connection, a failed Bulk job, an unreadable reply */
    ORG_UNREACHABLE,  /* no connection could be made; it may pass, or the address may be wrong */
    ORG_BUSY,         /* Salesforce asks for a longer wait */
    ORG_API_LIMIT,    /* a daily API or Bulk allowance is spent, or under the reserve */
    ORG_EVENT_LIMIT,  /* the daily event allowance is spent */
    ORG_LOGIN,        /* the login is refused, or so is a fresh token */
    ORG_REPLACED,     /* a new login led to another org id */
    ORG_BAD_OBJECT,   /* no such object, or no access to it */
    ORG_BAD_FIELD,    /* no such field, or no access to it */
    ORG_BAD_STAMP,    /* the org does not filter by this field, whatever its describe says */
    ORG_BAD_POSITION, /* the replay id is expired or invalid */
    ORG_CANCELLED,
} OrgFault;

/* Fails with ERR_ORG and the given OrgFault. */
#define org_fail(err, fault, ...) err_set_fault(err, ERR_ORG, fault, __VA_ARGS__)
