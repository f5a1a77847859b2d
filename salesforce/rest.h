/* Authorised calls to the REST API. A refused token is renewed and the call repeated, once. */
#pragma once

#include "base/json/json.h"
#include "salesforce/rest_call.h"

/* As rest_send_as, with the Org's token. */
bool rest_send(OrgClient *client, const RestCall *call, Buf *body, RestFailure *failure, Err *err);

/* rest_send and rest_parse in one; release it with json_free. An empty reply (204) gives a JSON null, and failure gives
 * NULL. */
Json *rest_json(OrgClient *client, const char *method, const char *path, const char *body, RestFailure *failure,
                Err *err);
