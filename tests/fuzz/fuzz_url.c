/* Addresses from the settings and from replies: no token goes in the clear to another machine. Nothing is dialled. */
#include "salesforce/http/url.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    const char *url = arena_text(&arena, (Str){(const char *)data, size});
    const char *path = url_path_on_instance(url, "https://example.test");
    NetAddress address;
    Err err;
    require(!path || (str_starts_with(str_of(path), "/services/") && is_visible_ascii(str_of(path))));
    if (url_address(url, &address))
        require(strstr(address.authority, address.host));

    char *origin = url_origin(url, "url", &err);
    require(!origin || str_starts_with(str_of(origin), "https://") || url_is_loopback(origin));
    free(origin);
    arena_free(&arena);
    return 0;
}
