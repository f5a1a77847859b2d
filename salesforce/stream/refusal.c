/* The tables of streaming errors. In each, the first row that matches decides. */
#include "salesforce/stream/refusal.h"

#include <stdlib.h>

#define TOKEN_HINT                                                                                                     \
    "in the app's OAuth settings, turn off \"Issue JSON Web Token (JWT)-based access tokens\", as the streaming APIs " \
    "refuse JWT-format access tokens; also check that the user is active and its session is not locked to another "    \
    "IP address"
#define ACCESS_HINT                                                                                                    \
    "give the user View All Data, or View All Records on each of the channel's objects (View All Users for User)"
#define POSITION_HINT "Salesforce keeps events for three days, and a replay id holds only for its own org and channel"
#define ALLOWANCE_HINT                                                                                                 \
    "the allowance returns as the last 24 hours' deliveries age; select fewer objects, or stop other subscribers"
#define CLIENTS_HINT "if this lasts, stop subscribers that the org no longer needs"
#define OUTAGE_HINT "if this lasts, see status.salesforce.com"
#define DEFECT_HINT "this is a fault in sfmirror, so please report it; meanwhile try the other transport"
#define NETWORK_HINT "if this happens often, check that no proxy or load balancer drops cookies or long requests"

#define TOKEN_REFUSED ORG_LOGIN, "Salesforce refused the access token", TOKEN_HINT
#define NO_ACCESS ORG_LASTING, "the user may not subscribe to this channel", ACCESS_HINT
#define NO_CHANNEL ORG_LASTING, "the org has no such channel", NULL
#define BAD_POSITION ORG_BAD_POSITION, "the replay id is expired or invalid", POSITION_HINT
#define ALLOWANCE_SPENT ORG_EVENT_LIMIT, "the org's daily event delivery allowance is spent", ALLOWANCE_HINT
#define TOO_MANY_CLIENTS ORG_BUSY, "the org has too many subscribers", CLIENTS_HINT
#define BUSY ORG_BUSY, "Salesforce is too busy", OUTAGE_HINT
#define UNAVAILABLE ORG_PASSING, "the streaming service failed", OUTAGE_HINT
#define BAD_REQUEST ORG_LASTING, "Salesforce refused a request as malformed", DEFECT_HINT
#define SESSION_LOST ORG_PASSING, "Salesforce ended the streaming session", NETWORK_HINT

/* Each is the end of a code that starts with "sfdc.platform.eventbus.grpc." */
static const StreamRefusal pubsub_refusals[] = {
    {"service.unavailable", UNAVAILABLE},
    {"service.auth.error", TOKEN_REFUSED},
    {"service.auth.refresh.invalid", TOKEN_REFUSED},
    {"service.auth.headers.invalid", ORG_LASTING, "Salesforce cannot use the token, instance URL or org id",
     TOKEN_HINT},
    {"service.protection.triggered", BUSY},
    {"service.protection.stream.limit.triggered", BUSY},
    /* Licensed orgs get this now and then, so it is in the class of faults that may or may not pass. */
    {"service.tenant.license", ORG_UNREACHABLE, "the org is not licensed for the Pub/Sub API",
     "if this lasts, set transport = cometd"},
    {"concurrent.client.limit.exceeded", TOO_MANY_CLIENTS},
    {"org.migrated", ORG_BUSY, "the org is moving to another instance", "this passes when the move is over"},
    {"topic.not.found", NO_CHANNEL},
    {"topic.meta.permission", NO_ACCESS},
    {"topic.api.unavailable", UNAVAILABLE},
    {"topic.validation.empty", BAD_REQUEST},
    {"schema.meta.permission", ORG_LASTING, "the user may not read the event's schema", ACCESS_HINT},
    {"schema.api.unavailable", UNAVAILABLE},
    {"schema.validation.failed", BAD_REQUEST},
    {"replayid.corrupted", BAD_POSITION},
    {"replayid.validation.failed", BAD_POSITION},
    {"subscription.fetch.replay.repeated", UNAVAILABLE},
    {"subscription.limit.exceeded", ALLOWANCE_SPENT},
    {"subscription.fetch.overflow", ORG_PASSING, "Salesforce counted more credit than it allows", DEFECT_HINT},
    {"subscription.fetch.requested.events.invalid", BAD_REQUEST},
    {"subscription.fetch.topic.mismatch", BAD_REQUEST},
    {"subscription.fetch.request.invalid", BAD_REQUEST},
    {"subscription.topic.cannot.subscribe", NO_ACCESS},
    {"subscription.internal.error", UNAVAILABLE},
};

static const StreamRefusal cometd_refusals[] = {
    {"Authentication invalid", TOKEN_REFUSED},
    {"Request requires authentication", TOKEN_REFUSED},
    {"Unknown client", SESSION_LOST},
    {"has not completed handshake", SESSION_LOST},
    {"user id does not match", SESSION_LOST},
    {"cookie present", SESSION_LOST},
    {"The replayId", BAD_POSITION},
    {"events daily limit exceeded", ALLOWANCE_SPENT},
    {"concurrent user limit exceeded", TOO_MANY_CLIENTS},
    {"To protect all customers", BUSY},
    {"Server is too busy", BUSY},
    {"not allowed to subscribe", NO_ACCESS},
    {"Restricted channel", NO_ACCESS},
    {"Cannot create channel", NO_ACCESS},
    {"channel you requested to subscribe to", NO_CHANNEL},
    {"channel specified is not valid", NO_CHANNEL},
    {"Channel name not specified", BAD_REQUEST},
    {"must start with a leading", BAD_REQUEST},
    {"API version", ORG_LASTING, "the Streaming API refused the API version", "set api_version to 37.0 or later"},
    {"Invalid connection type", BAD_REQUEST},
    {"Maximum Request Size Exceeded", BAD_REQUEST},
    {"Handshake denied", ORG_UNREACHABLE, "Salesforce denied the handshake and gave no reason",
     "if this lasts, check that the user has API Enabled and that the Streaming API is on in Setup"},
};

static const StreamRefusal token_refused = {"", TOKEN_REFUSED}, no_access = {"", NO_ACCESS},
                           no_channel = {"", NO_CHANNEL}, bad_position = {"", BAD_POSITION}, busy = {"", BUSY},
                           unavailable = {"", UNAVAILABLE}, bad_request = {"", BAD_REQUEST},
                           session_lost = {"", SESSION_LOST};
static const StreamRefusal clean_end = {"", ORG_PASSING, "Salesforce ended the call", ""};
static const StreamRefusal not_pubsub = {"", ORG_LASTING, "the server does not offer the Pub/Sub API",
                                         "check pubsub_url"};

static const StreamRefusal *find(const StreamRefusal *table, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++)
        if (strcasestr(text, table[i].match))
            return &table[i];
    return NULL;
}

static const StreamRefusal *refusal_of_status(GrpcEnding ending)
{
    switch (ending.status) {
    case GRPC_OK:
        return &clean_end;
    case GRPC_UNAUTHENTICATED:
        return &token_refused;
    case GRPC_PERMISSION_DENIED:
        return &no_access;
    case GRPC_NOT_FOUND:
        return &no_channel;
    case GRPC_RESOURCE_EXHAUSTED:
        return &busy;
    case GRPC_UNIMPLEMENTED:
        return &not_pubsub;
    case GRPC_INVALID_ARGUMENT:
    case GRPC_FAILED_PRECONDITION:
    case GRPC_OUT_OF_RANGE:
        return strcasestr(ending.message, "replay") ? &bad_position : &bad_request;
    default:
        return &unavailable;
    }
}

const StreamRefusal *stream_refusal_of_pubsub(GrpcEnding ending)
{
    const char *code = *ending.error_code ? ending.error_code : ending.message;
    const StreamRefusal *listed = find(pubsub_refusals, COUNT_OF(pubsub_refusals), code);
    return listed ? listed : refusal_of_status(ending);
}

const StreamRefusal *stream_refusal_of_cometd(const char *error)
{
    const StreamRefusal *listed = find(cometd_refusals, COUNT_OF(cometd_refusals), error);
    if (listed)
        return listed;
    switch (strtol(error, NULL, 10)) {
    case 400:
    case 413:
        return strcasestr(error, "replay") ? &bad_position : &bad_request;
    case 401:
        return &token_refused;
    case 402:
        return &session_lost;
    case 403:
        return strcasestr(error, "limit") ? &busy : &no_access;
    case 404:
        return &no_channel;
    case 429:
    case 503:
        return &busy;
    default:
        return &unavailable;
    }
}
