/* Reads the Bayeux messages of a Streaming API reply. Events keep their order and their exact text. No I/O. */
#pragma once

#include "salesforce/stream/reply.h"

/* What the /meta/ messages of one reply said. Texts are NULL, and times TIME_NONE, where they said nothing. */
typedef struct {
    bool answered;       /* the request's own channel reported success */
    const char *failure; /* the first unsuccessful message's failure reason, or else its error */
    bool told_to_leave;  /* by /meta/disconnect, or by advice not to poll again */
    const char *client_id;
    Millis interval, timeout;
} CometdMeta;

/* Splits a reply to a request on `asked`, such as /meta/connect. Every message that is not a /meta/ one becomes an
 * event of the zeroed `reply`, unparsed; the texts of `meta` live in `scratch`. False if the body is no whole list of
 * messages. Release the reply either way. */
bool cometd_read_reply(Str body, const char *asked, StreamReply *reply, CometdMeta *meta, Arena *scratch);
