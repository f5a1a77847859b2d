/* The routes about `ui` itself: its settings, its jobs and the `follow` that it starts. None opens the target. */
#pragma once

#include "web/request.h"

Handler api_site, api_job, api_job_cancel, api_writer, api_writer_start, api_writer_stop, api_writer_reload;
