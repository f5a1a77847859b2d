/* The `ui` command: serves the page, and says where. */
#include "cli/commands/ui.h"

#include <stdio.h>

#include "base/log.h"
#include "cli/browser.h"
#include "web/ui.h"

static void announce(const Settings *settings, const char *address, const char *ticket_address)
{
    puts(address);
    fflush(stdout);
    if (!settings->no_browser && !browser_open(ticket_address))
        log_info("no browser could be started: open the address yourself");
}

int cmd_ui(const Settings *settings, const Cancel *stop, Err *err)
{
    return ui_run(settings, stop, announce, err) ? EXIT_DONE : command_failure(err);
}
