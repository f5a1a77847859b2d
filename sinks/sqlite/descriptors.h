/* Descriptors that a sink holds on SQLite's files, beside SQLite's own.
 *
 * Closing any descriptor of a file drops every POSIX lock that the process has on it, those of another thread's
 * connection too, and another process could then remove the log under that connection. So a descriptor that is given
 * back is kept for reuse, and closed only once the process has no connection left. Thread-safe. */
#pragma once

#include <stdbool.h>

/* Around each connection's life, and around the use of its descriptors. Entering tells whether another is open. */
bool descriptors_enter(void);
void descriptors_leave(void);

/* As open(), with mode 0600 for a new file. */
int descriptor_take(const char *path, int flags);

/* Lets go of its flock. -1 is allowed. */
void descriptor_give_back(int fd);
