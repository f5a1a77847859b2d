/* What all of sfmirror's connections to the org have in common: libcurl handles that verify certificates, raise no
 * signal, and whose errors show no password. */
#pragma once

#include <curl/curl.h>

/* `ca_file` may be NULL, for the system's certificates. libcurl writes the cause of a failure to `detail`, which must
 * outlive the handle. */
CURL *libcurl_new_handle(const char *ca_file, char detail[CURL_ERROR_SIZE]);

/* The most exact words for a failure that are safe to show. */
const char *libcurl_cause(CURLcode result, const char *detail);
