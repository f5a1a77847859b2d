/* The terminal's side of signing in: shows the address, and waits for the browser or for a pasted line. */
#include "cli/commands/login.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/browser.h"
#include "cli/terminal.h"
#include "salesforce/auth/callback.h"
#include "salesforce/auth/login_file.h"
#include "salesforce/auth/login_plan.h"
#include "salesforce/auth/sign_in.h"
#include "salesforce/fault.h"

enum { WAIT_MINUTES = 15, READ_BYTES = 1024 };

static void invite(const SignIn *sign_in, const Settings *settings)
{
    Terminal terminal = terminal_of(stderr);
    bool is_opened = !settings->no_browser && browser_open(sign_in_address(sign_in));
    fprintf(stderr, "%s\n\n%s\n\n",
            is_opened ? "Sign in to Salesforce in your browser. If it does not open, go to:"
                      : "Open this address in a browser, and sign in to Salesforce:",
            sign_in_address(sign_in));
    terminal_wrap(&terminal, STYLE_PLAIN, 0,
                  "A browser on another machine ends at a page that does not load. Paste that page's address here, "
                  "and press Enter.");
}

static void offer_line(SignIn *sign_in, Buf *line)
{
    Err refusal;
    if (str_trim(buf_str(line)).len > 0 && !sign_in_paste(sign_in, buf_str(line), &refusal))
        log_err(LOG_WARN, &refusal);
    line->len = 0;
}

/* Reads what is waiting. False at the end of the input. */
static bool read_pasted(SignIn *sign_in, Buf *line)
{
    char bytes[READ_BYTES];
    ssize_t count = read(STDIN_FILENO, bytes, sizeof bytes);
    bool has_more = count > 0 || (count < 0 && (errno == EINTR || errno == EAGAIN));
    for (ssize_t i = 0; i < count; i++) {
        if (bytes[i] == '\n')
            offer_line(sign_in, line);
        else if (line->len <= CALLBACK_MAX_ADDRESS_BYTES) /* one byte over is enough to have it refused */
            buf_add_char(line, bytes[i]);
    }
    if (!has_more)
        offer_line(sign_in, line);
    return has_more;
}

static bool await_answer(SignIn *sign_in, const Cancel *stop, Err *err)
{
    struct pollfd waits[] = {{STDIN_FILENO, POLLIN, 0}, {sign_in_fd(sign_in), POLLIN, 0}, {cancel_fd(stop), POLLIN, 0}};
    Millis until = clock_monotonic() + MINUTES(WAIT_MINUTES);
    Buf line = {0};
    for (Millis left; !sign_in_is_answered(sign_in) && !cancel_raised(stop) && (left = until - clock_monotonic()) > 0;)
        if (poll(waits, COUNT_OF(waits), (int)left) > 0 && waits[0].revents && !read_pasted(sign_in, &line))
            waits[0].fd = -1;
    buf_free(&line);
    if (cancel_raised(stop))
        return org_fail(err, ORG_CANCELLED, "cancelled");
    if (sign_in_is_answered(sign_in))
        return true;
    err_record(err, ERR_ORG, ORG_LOGIN, "nobody signed in within %d minutes", WAIT_MINUTES);
    return err_hint(err, "if Salesforce showed an error, check client_id, and that the app has the callback URL %s",
                    sign_in_callback_url(sign_in));
}

static void report(const SignIn *sign_in, const OrgOptions *options)
{
    Terminal out = terminal_of(stdout);
    terminal_wrap(&out, STYLE_PLAIN, 0, "Signed in to %s. The login is in %s; keep it as secret as a password.",
                  sign_in_instance_url(sign_in), options->login_file);
    const char *rival = login_plan_other_way(options);
    if (rival)
        log_warn("%s is set too, and other commands log in with that first; unset it to use this login", rival);
}

int cmd_login(const Settings *settings, const Cancel *stop, Err *err)
{
    OrgOptions options = settings_org_options(settings);
    SignIn *sign_in = sign_in_begin(&options, (int)strtol(settings->port, NULL, 10), err);
    if (!sign_in)
        return command_failure(err);
    invite(sign_in, settings);
    bool ok = await_answer(sign_in, stop, err) && sign_in_finish(sign_in, stop, err);
    if (ok)
        report(sign_in, &options);
    sign_in_free(sign_in);
    if (!ok && !cancel_raised(stop))
        return command_failure(err);
    if (!ok)
        log_info("stopped before signing in");
    return EXIT_DONE;
}

int cmd_logout(const Settings *settings, const Cancel *stop, Err *err)
{
    OrgOptions options = settings_org_options(settings);
    Terminal out = terminal_of(stdout);
    if (!login_file_exists(options.login_file))
        terminal_wrap(&out, STYLE_PLAIN, 0, "No login is stored in %s.", options.login_file);
    else if (sign_out(&options, stop, err))
        terminal_wrap(&out, STYLE_PLAIN, 0, "Signed out: the login is revoked, and %s removed.", options.login_file);
    else
        return command_failure(err);
    return EXIT_DONE;
}
