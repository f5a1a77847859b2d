/* Field bitmaps: positions rise, and lie within the digits. */
#include "events/bitmap.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Bitmap bitmap;
    Err err;
    if (!bitmap_parse((Str){(const char *)data, size}, &bitmap, &err))
        return 0;
    for (size_t position, least = 0; bitmap_next(&bitmap, &position); least = position + 1)
        require(position >= least && position < 4 * size);
    return 0;
}
