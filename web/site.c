#include "web/site.h"

#include <pthread.h>

#include "settings/file.h"
#include "settings/load.h"

/* The parser of settings files is configured through globals. */
static pthread_mutex_t parser = PTHREAD_MUTEX_INITIALIZER;

const char *site_settings_path(const Site *site)
{
    const Settings *launch = site->launch;
    return launch->config ? launch->config : launch->file ? launch->file : SETTINGS_FILE_NAME;
}

bool site_load_settings(const Site *site, Settings *out, Err *err)
{
    return site_load_settings_under(site->launch->flags, out, err);
}

bool site_load_settings_under(const GivenSet *flags, Settings *out, Err *err)
{
    Invocation *invocation = arena_alloc(&out->arena, sizeof *invocation);
    *invocation = (Invocation){.command = &commands[COMMAND_UI], .flags = *flags};
    pthread_mutex_lock(&parser);
    bool ok = settings_load(invocation, out, err);
    pthread_mutex_unlock(&parser);
    return ok;
}

bool site_read_file(const char *path, Arena *arena, GivenSet *out, Err *err)
{
    pthread_mutex_lock(&parser);
    bool ok = settings_file_read(path, arena, out, err);
    pthread_mutex_unlock(&parser);
    return ok;
}
