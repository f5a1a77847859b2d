/* The routes that read the mirror. They open the target as a reader, and never call Salesforce. */
#pragma once

#include "web/request.h"

Handler api_status;
