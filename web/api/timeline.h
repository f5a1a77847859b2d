/* The routes that read an object's versions table. They alone give out the contents of records, and give only what is
 * stored: nothing excluded, and a hashed field as its hash. */
#pragma once

#include "web/request.h"

/* Whether the object has history; with ?recent, also its newest versions, which takes a scan of the table. */
Handler api_history;

/* The versions of the record ?id, newest first, each with what differs from the one before. ?before pages back. */
Handler api_timeline;
