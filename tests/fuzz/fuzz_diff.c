/* An old text and, after a NUL, a diff: a patched text is one that the same diff leaves alone. */
#include "events/diff.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str diff = {(const char *)data, size};
    Str old = take_first_part(&diff);
    Arena arena = {0};
    Str patched;
    Str again;
    if (diff_apply(old, diff, &arena, &patched))
        require(diff_apply(patched, diff, &arena, &again) && str_equal(patched, again));
    arena_free(&arena);
    return 0;
}
