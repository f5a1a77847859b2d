/* The routes that read the bookkeeping. None reads a mirrored table or a rejected payload. */
#pragma once

#include "web/request.h"

Handler api_status, api_samples, api_verifications, api_rejections, api_table;
