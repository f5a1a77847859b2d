#include "base/loopback.h"

#include <arpa/inet.h>

#include "base/str.h"

bool host_is_loopback(const char *host)
{
    unsigned char address[4];

    if (inet_pton(AF_INET, host, address) == 1)
        return address[0] == 127;
    return str_is_any_case(str_of(host), "localhost") || text_equal(host, "[::1]");
}
