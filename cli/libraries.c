#include "cli/libraries.h"

#include <curl/curl.h>
#include <openssl/crypto.h>
#include <stdlib.h>

#include "base/alloc.h"

static void *allocate_at(size_t size, const char *file, int line)
{
    (void)file, (void)line;
    return xmalloc(size);
}

static void *resize_at(void *block, size_t size, const char *file, int line)
{
    (void)file, (void)line;
    return xrealloc(block, size);
}

void libraries_start(void)
{
    CRYPTO_set_mem_functions(allocate_at, resize_at, NULL);
    curl_global_init_mem(CURL_GLOBAL_DEFAULT, xmalloc, free, xrealloc, xstrdup, xcalloc);
}
