/* Threads that the program cannot do without. */
#pragma once

#include <pthread.h>

/* Ends the program if the system has none to give, as a failed allocation does. */
pthread_t thread_start(void *(*run)(void *context), void *context);
