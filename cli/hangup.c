#include "cli/hangup.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>

static Cancel *requested;

static void on_hangup(int number)
{
    int saved = errno;

    (void)number;
    cancel_raise(requested);
    errno = saved;
}

Cancel *hangup_catch(void)
{
    if (!requested) {
        requested = cancel_new();
        sigaction(SIGHUP, &(struct sigaction){.sa_handler = on_hangup, .sa_flags = SA_RESTART}, NULL);
    }
    return requested;
}
