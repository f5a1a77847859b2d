/* Starts the desktop's opener in a session of its own, so that Ctrl-C here does not close the browser. */
#include "cli/browser.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/str.h"

/* Settings may be secrets, and a browser outlives this process. The caller frees the array. */
static char **environment_without_settings(void)
{
    size_t count = 0, kept = 0;
    while (environ[count])
        count++;
    char **variables = (char **)xcalloc(count + 1, sizeof *variables);
    for (size_t i = 0; i < count; i++)
        if (!str_starts_with(str_of(environ[i]), "SFMIRROR_"))
            variables[kept++] = environ[i];
    return variables;
}

bool browser_open(const char *address)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);

    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);

    char *arguments[] = {"xdg-open", (char *)address, NULL};
    char **variables = environment_without_settings();
    pid_t pid;
    int failure = posix_spawnp(&pid, arguments[0], &files, &attributes, arguments, variables);
    free((void *)variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure == 0;
}
