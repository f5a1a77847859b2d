/* A settings file, and each value in it: a fault is a usage error. */
#include "settings/file.h"
#include "settings/option_value.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Settings settings = {0};
    GivenSet given = {0};
    Err err;
    if (!settings_file_parse("fuzz.ini", (Str){(const char *)data, size}, &settings.arena, &given, &err))
        require(err.kind == ERR_USAGE);
    options_each(option)
    {
        const char *text = given.of[option - options].text;

        if (text && *text && !option_store(option, text, &settings, &err))
            require(err.kind == ERR_USAGE);
    }
    arena_free(&settings.arena);
    return 0;
}
