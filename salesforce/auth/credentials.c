/* Releases credentials. */
#include "salesforce/auth/credentials.h"

#include <stdlib.h>

void credentials_free(Credentials *credentials)
{
    free(credentials->token);
    free(credentials->instance_url);
    *credentials = (Credentials){0};
}
