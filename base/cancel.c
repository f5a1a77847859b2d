/* A flag with a pipe beside it. Whoever changes the flag writes or reads one byte, so the two cannot drift apart. */
#include "base/cancel.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"

enum { READ_END, WRITE_END };

struct Cancel {
    atomic_bool raised;
    int pipe[2];
};

Cancel *cancel_new(void)
{
    Cancel *cancel = xmalloc(sizeof *cancel);
    atomic_init(&cancel->raised, false);
    if (pipe2(cancel->pipe, O_CLOEXEC) != 0)
        out_of("file descriptors");
    return cancel;
}

void cancel_free(Cancel *cancel)
{
    if (!cancel)
        return;
    close(cancel->pipe[READ_END]);
    close(cancel->pipe[WRITE_END]);
    free(cancel);
}

void cancel_raise(Cancel *cancel)
{
    if (!cancel || atomic_exchange(&cancel->raised, true))
        return;
    int saved_errno = errno;
    while (write(cancel->pipe[WRITE_END], "!", 1) < 0 && errno == EINTR)
        continue;
    errno = saved_errno;
}

void cancel_lower(Cancel *cancel)
{
    if (!cancel || !atomic_exchange(&cancel->raised, false))
        return;
    char byte = 0;
    while (read(cancel->pipe[READ_END], &byte, 1) < 0 && errno == EINTR)
        continue;
}

static _Thread_local _Atomic Millis *last_check;

void cancel_time_checks(_Atomic Millis *checked_at)
{
    last_check = checked_at;
}

bool cancel_raised(const Cancel *cancel)
{
    if (last_check)
        atomic_store_explicit(last_check, clock_monotonic(), memory_order_relaxed);
    return cancel && atomic_load(&cancel->raised);
}

int cancel_fd(const Cancel *cancel)
{
    return cancel ? cancel->pipe[READ_END] : -1;
}

bool cancel_sleep(const Cancel *cancel, Millis duration)
{
    Millis deadline = time_after(clock_monotonic(), duration);
    while (!cancel_raised(cancel)) {
        Millis left = deadline - clock_monotonic();
        if (left <= 0)
            return true;
        struct pollfd flag = {.fd = cancel_fd(cancel), .events = POLLIN};
        if (poll(&flag, 1, (int)time_earlier(left, INT_MAX)) > 0)
            break;
    }
    return false;
}
