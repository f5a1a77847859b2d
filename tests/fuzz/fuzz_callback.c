/* The address that ends a sign-in: none is taken without a state, and one that is taken has a code or an error. */
#include "salesforce/auth/callback.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Callback *callback; /* listening is slow, so it is kept until it has its answer */
    Err err;
    callback = callback ? callback : callback_listen(0, "right", &err);
    require(callback);

    bool is_taken = callback_paste(callback, (Str){(const char *)data, size}, &err);
    const CallbackAnswer *answer = callback_answer(callback);
    require(is_taken == (answer != NULL));
    if (is_taken) {
        require(memmem(data, size, "state=", strlen("state=")) && !answer->code != !answer->error);
        callback_free(callback);
        callback = NULL;
    }
    return 0;
}
