/* Recognises person accounts by the field that only they add to Account. */
#include "salesforce/setup/person_accounts.h"

#include "salesforce/setup/answer.h"
#include "salesforce/setup/selection.h"

static bool has_person_accounts(const Describe *describe)
{
    for (size_t i = 0; text_equal(describe->name, "Account") && i < describe->field_count; i++)
        if (text_equal(describe->fields[i].name, "IsPersonAccount"))
            return true;
    return false;
}

bool person_accounts_lack_contact(OrgClient *client, const Describe *describe, bool *lack, Err *err)
{
    Answer selected = ANSWER_UNKNOWN;
    bool ok = !has_person_accounts(describe) || setup_is_selected(client, "Contact", &selected, err);

    *lack = selected == ANSWER_NO;
    return ok;
}
