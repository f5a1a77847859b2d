/* What the org encrypts with Shield Platform Encryption, whose events need a key of their own. It only reads, and
 * never a secret itself. */
#pragma once

#include "salesforce/setup/answer.h"

/* Which of Shield Platform Encryption's tenant secrets are active. */
typedef struct {
    Answer event_bus, others;
} TenantSecrets;

bool setup_tenant_secrets(OrgClient *client, TenantSecrets *secrets, Err *err);
bool setup_has_encrypted_field(OrgClient *client, const char *object, bool *any, Err *err);
