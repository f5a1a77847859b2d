/* The read-only page at / on the metrics address, as a function of a watch's view. It has no script, no record
 * contents and not the target's address, and every text from outside is escaped. */
#pragma once

#include "monitor/watch.h"

#define HEALTH_PAGE_POLICY                                                                                             \
    "default-src 'none'; style-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

/* `fault` is the reason that /healthz gives, or NULL. */
void health_page_add(Buf *out, const WatchView *view, const char *fault);
