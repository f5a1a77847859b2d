/* Keeps a thread's connection, cancel flag and deadline. */
#include "salesforce/client.h"

#include <assert.h>
#include <stdlib.h>

#include "salesforce/http/http.h"

struct OrgClient {
    Org *org;
    const Cancel *cancel;
    Http *http;
    Millis deadline; /* monotonic, or TIME_NEVER */
};

OrgClient *org_client_new(Org *org, const Cancel *cancel)
{
    assert(org);
    OrgClient *client = xmalloc(sizeof *client);
    *client = (OrgClient){org, cancel, http_new(org_settings(org)->ca_file, cancel, HTTP_NO_COOKIES), TIME_NEVER};
    return client;
}

void org_client_free(OrgClient *client)
{
    if (!client)
        return;
    http_free(client->http);
    free(client);
}

void org_client_limit_time(OrgClient *client, Millis limit)
{
    client->deadline = limit > 0 ? clock_monotonic() + limit : TIME_NEVER;
}

Millis client_time_left(const OrgClient *client)
{
    return client->deadline == TIME_NEVER ? TIME_NEVER : client->deadline - clock_monotonic();
}

Org *client_org(const OrgClient *client)
{
    return client->org;
}

const Cancel *client_cancel(const OrgClient *client)
{
    return client->cancel;
}

Http *client_http(OrgClient *client)
{
    return client->http;
}
