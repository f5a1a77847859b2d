/* Sets the options that every connection has. */
#include "salesforce/http/libcurl.h"

#include <string.h>

#include "base/alloc.h"

CURL *libcurl_new_handle(const char *ca_file, char detail[CURL_ERROR_SIZE])
{
    CURL *easy = curl_easy_init();
    if (!easy)
        out_of("memory");
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, detail);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "sfmirror/" SFMIRROR_VERSION);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* a cancelled request does not wait for a slow name server */
#endif
    if (ca_file) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
        /* An https:// proxy is verified apart from the server behind it. */
        curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, ca_file);
    }
    return easy;
}

const char *libcurl_cause(CURLcode result, const char *detail)
{
    /* libcurl quotes a proxy's URL that it cannot use, with any USER:PASSWORD@ in it, and may cut it before the @. */
    return *detail && !strchr(detail, '@') && !strstr(detail, "Unsupported proxy") ? detail
                                                                                   : curl_easy_strerror(result);
}
