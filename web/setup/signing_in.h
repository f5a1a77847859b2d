/* Signing in through a browser, to the draft's org and app. The login goes to a new file that the draft names, so one
 * that a writer is using stays as it is, unless a flag or a variable fixes login_file. */
#pragma once

#include "web/request.h"

/* A job, of which one runs at a time. Its step is the address to open. The body may have "client_secret" and "port". */
Handler api_setup_sign_in;

/* Gives that job the "address" that a browser on another machine ended at. */
Handler api_setup_sign_in_paste;
