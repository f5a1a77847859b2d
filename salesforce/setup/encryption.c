/* Asks for tenant secrets and encrypted fields. */
#include "salesforce/setup/encryption.h"

#include <stdio.h>

#include "salesforce/rest.h"
#include "schema/name.h"

static Answer answer_of(bool truth)
{
    return truth ? ANSWER_YES : ANSWER_NO;
}

bool setup_tenant_secrets(OrgClient *client, TenantSecrets *secrets, Err *err)
{
    Json *records = NULL;
    bool event_bus = false, others = false;

    *secrets = (TenantSecrets){ANSWER_UNKNOWN, ANSWER_UNKNOWN};
    if (!setup_query(client, QUERY_DATA, "SELECT Type, Status FROM TenantSecret", &records, err))
        return false;
    json_each (record, records) {
        if (setup_record_has(record, "Status", "Active"))
            *(setup_record_has(record, "Type", "EventBus") ? &event_bus : &others) = true;
    }
    if (records)
        *secrets = (TenantSecrets){answer_of(event_bus), answer_of(others)};
    json_free(records);
    return true;
}

bool setup_has_encrypted_field(OrgClient *client, const char *object, bool *any, Err *err)
{
    char path[API_NAME_MAX + 32];

    snprintf(path, sizeof path, "sobjects/%s/describe", object);
    Json *describe = rest_json(client, NULL, path, NULL, NULL, err);
    if (!describe)
        return false;
    *any = false;
    json_each (field, json_get(describe, "fields")) {
        /* Classic encryption needs no tenant secret. */
        if (json_is_true(json_get(field, "encrypted")) && !setup_record_has(field, "type", "encryptedstring"))
            *any = true;
    }
    json_free(describe);
    return true;
}
