/* What the org says about itself: its objects' fields, and its allowances. Neither waits for the API reserve, since
 * they are how a mirror learns that it may go on. */
#pragma once

#include "salesforce/client.h"
#include "schema/describe.h"

/* With `streamed`, it also asks for the object's event schema, to learn which fields events lack; doing without that
 * is no failure. An object that is unknown or cannot be queried is ORG_BAD_OBJECT. */
Describe *org_describe(OrgClient *client, const char *object, bool streamed, Err *err);

typedef struct {
    const char *object;
    bool streamed;
    Describe *describe; /* the answer, which the caller frees; starts as NULL */
} DescribeOrder;

/* As org_describe, but 25 objects to a call. It leaves unanswered whatever does not simply succeed, and all of a few
 * orders: ask org_describe for those, which says what is wrong. */
bool org_describe_many(OrgClient *client, DescribeOrder *orders, size_t count, Err *err);

typedef struct {
    Allowance daily;
    Allowance monthly; /* the add-on's entitlement, which Salesforce counts once a day */
} EventLimits;

/* Asks for the allowances, and brings org_api_allowance up to date. If the user may not ask, it succeeds with the event
 * allowance unknown, and the API allowance is that of the reply's header, or unknown. */
bool org_limits(OrgClient *client, EventLimits *events, Err *err);
