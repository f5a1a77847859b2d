#include "base/thread.h"

#include "base/alloc.h"

pthread_t thread_start(void *(*run)(void *context), void *context)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, run, context) != 0)
        out_of("memory, or of threads");
    return thread;
}
