/* A read under a row filter cannot show a record that has stopped matching. So each is followed by a listing of the
 * same records' ids, without the condition. A stored row that is listed but was not read is queued for repair, where
 * the org judges it by id. It does not count as absent, so the mass-delete stop still sees only what is really gone.
 *
 * Whether a read has got to its listing is not stored: after a restart, both are done again. */
#pragma once

#include "engine/mirror.h"
#include "salesforce/read/page.h"
#include "salesforce/read/spec.h"

/* For the object's running read, which has ended well. True if it goes on as a listing. */
bool leavers_start_listing(Object *object);

/* Turns the read's request into that of its listing. */
void leavers_ask_for_ids(ReadSpec *spec);

/* Inside a transaction. */
bool leavers_take_page(Mirror *mirror, Object *object, const ReadPage *page, Arena *scratch, Err *err);
