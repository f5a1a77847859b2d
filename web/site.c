#include "web/site.h"

#include <pthread.h>

#include "settings/load.h"

const char *site_settings_path(const Site *site)
{
    const Settings *launch = site->launch;
    return launch->config ? launch->config : launch->file ? launch->file : SETTINGS_FILE_NAME;
}

bool site_load_settings(const Site *site, Settings *out, Err *err)
{
    /* The parser of settings files is configured through globals. */
    static pthread_mutex_t parser = PTHREAD_MUTEX_INITIALIZER;
    Invocation *invocation = arena_alloc(&out->arena, sizeof *invocation);
    *invocation = (Invocation){.command = &commands[COMMAND_UI], .flags = *site->launch->flags};
    pthread_mutex_lock(&parser);
    bool ok = settings_load(invocation, out, err);
    pthread_mutex_unlock(&parser);
    return ok;
}
