/* The routes that show, change, save and discard the draft. None calls Salesforce. Each answers with {"file",
 * "file_exists", "method", "changed", "error", "settings": {NAME: {"value", "saved", "overridden_by"}}}, in which no
 * secret appears: such a setting has only "is_set", and the target is shown without its password. */
#pragma once

#include "web/request.h"

Handler api_setup, api_setup_choose, api_setup_credentials, api_setup_save, api_setup_discard;
