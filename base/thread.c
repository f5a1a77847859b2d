#include "base/thread.h"

#include <stdlib.h>

#include "base/log.h"

pthread_t thread_start(void *(*run)(void *context), void *context)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, run, context) != 0) {
        log_at(LOG_ERROR, "cannot start a thread");
        abort();
    }
    return thread;
}
