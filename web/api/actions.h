/* The routes that do what a command does, through that command's code. They call Salesforce, and run as jobs. */
#pragma once

#include "web/request.h"

Handler api_check, api_verify, api_backfill;
