/* What limits the mirror of an object although nothing fails. Each is a warning in `status` for as long as it holds. */
#pragma once

#include "engine/mirror.h"
#include "engine/startup/org_facts.h"

/* Fills in the objects' visibilities. So that resuming a stream costs no query, an ordinary object whose stream is
 * resumed is left for its next refresh. */
void caveats_ask_visibility(OrgClient *client, Mirror *mirror, OrgFacts *org_facts);

/* `unseen_records`: the user is not shown every record. A sight that is unknown changes nothing. */
void caveats_note_visibility(Mirror *mirror, const Object *object, Visibility visibility);

/* `no_stamp`: nothing tells which rows changed, so the object is read whole. */
void caveats_note_stamp(Mirror *mirror, const Object *object);
