/* An alert as a request to alert_url. The URL is a secret, so no message holds more of it than its host. */
#pragma once

#include "base/buf.h"
#include "base/cancel.h"
#include "base/err.h"
#include "monitor/alerts/hold.h"

typedef struct {
    const char *url;
    const char *ca_file; /* may be NULL */
} AlertReceiver;

typedef enum {
    POST_ACCEPTED,
    POST_REFUSED, /* the receiver will not take this alert, however often it comes */
    POST_FAILED,  /* it may take it later */
} PostOutcome;

/* Fails with ERR_USAGE, unless it is https, or http on loopback. */
bool alert_url_check(const char *url, Err *err);

/* Appends the JSON body. `org_id` may be NULL. */
void alert_add_body(Buf *out, const Alert *alert, const char *org_id);

/* Waits for ten seconds at most. Sets `err` unless the alert was accepted. */
PostOutcome alert_post(AlertReceiver receiver, const Alert *alert, const char *org_id, const Cancel *cancel, Err *err);
