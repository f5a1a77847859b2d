/* What passes between the engine and whoever drives it: the time, requests of the org, and their answers. Every answer
 * carries the ticket of its request, and every request but a cancel is answered by exactly one INPUT_ENDED. */
#pragma once

#include "salesforce/catalog.h"
#include "salesforce/read/read.h"
#include "salesforce/setup/visibility.h"
#include "salesforce/stream/stream.h"

typedef struct {
    Millis monotonic;
    Millis org; /* Salesforce's time */
} Now;

typedef enum {
    REQUEST_SUBSCRIBE, /* answered by INPUT_REPLY, any number of times, and then INPUT_ENDED with a failure */
    REQUEST_READ,      /* by INPUT_PAGE, any number of times, and then INPUT_ENDED */
    REQUEST_DESCRIBE,  /* by INPUT_ENDED, with a describe */
    REQUEST_LIMITS,    /* by INPUT_ENDED, with the event allowance */
    REQUEST_CANCEL,    /* ends the subscription with this ticket, which still answers INPUT_ENDED */
} RequestKind;

/* The answers to one request come in order, in its lane. The engine says which lanes it takes input from. */
typedef enum { LANE_URGENT, LANE_STREAM, LANE_READS, LANE_COUNT } Lane;

/* At most this many requests of LANE_READS are under way at once, each with its companions, and one of each other
 * lane. */
enum { ENGINE_MAX_READS = 3 };

typedef struct Request {
    Arena arena;
    RequestKind kind;
    Lane lane;
    uint64_t ticket;
    Millis time_limit;         /* after which it must end, with ORG_PASSING; 0 if there is none */
    StreamStart start;         /* REQUEST_SUBSCRIBE */
    ReadSpec read;             /* REQUEST_READ; for REQUEST_DESCRIBE, only its object */
    bool streamed;             /* REQUEST_DESCRIBE: see org_describe */
    bool wants_visibility;     /* REQUEST_DESCRIBE: the answer is to have that too */
    struct Request *companion; /* REQUEST_READ: the next that shares its call, which it owns; each is answered */
    struct Request *next;
} Request;

Request *request_new(RequestKind kind, Lane lane, uint64_t ticket);
void request_free(Request *request);

typedef enum { INPUT_REPLY, INPUT_PAGE, INPUT_ENDED } InputKind;

typedef struct {
    InputKind kind;
    uint64_t ticket;
    Allowance api_allowance; /* as last seen */
    StreamReply *reply;
    ReadPage *page;
    const Err *failure; /* INPUT_ENDED: NULL on success */
    ReadPause pause;    /* INPUT_ENDED of a read in LANE_READS, with no failure: it has more to do */
    Describe *describe; /* the engine takes it over, and sets this to NULL; the rest is only lent */
    EventLimits event_limits;
    Visibility visibility;
} Input;
