/* Blanks passwords in argv, which is what `ps` reads, and turns core dumps off. */
#include "cli/secrecy.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

/* Up to the last @, so that a password with an unescaped one is covered too. */
static void blank_userinfo(char *authority)
{
    char *colon = strchr(authority, ':');
    const char *end = strrchr(authority, '@');

    if (colon && end && colon < end)
        memset(colon + 1, '*', (size_t)(end - colon - 1));
}

/* Also sslpassword. */
static void blank_password_parameters(char *word)
{
    static const char key[] = "password=";

    for (char *at = strstr(word, key); at; at = strstr(at, key)) {
        at += strlen(key);
        memset(at, '*', strcspn(at, "&"));
    }
}

const char *const *secrecy_take_arguments(int argc, char **argv, Arena *arena)
{
    const char **copies = arena_calloc(arena, (size_t)argc + 1, sizeof *copies);

    for (int i = 0; i < argc; i++) {
        char *scheme_end = strstr(argv[i], "://");

        copies[i] = arena_strdup(arena, argv[i]);
        blank_password_parameters(argv[i]);
        if (scheme_end)
            blank_userinfo(scheme_end + strlen("://"));
    }
    return copies;
}

void secrecy_forbid_core_dumps(void)
{
    (void)setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

    /* Linux ignores that limit when it pipes the core to a collector. */
    FILE *filter = fopen("/proc/self/coredump_filter", "we");
    if (filter) {
        fputs("0", filter);
        fclose(filter);
    }
}
