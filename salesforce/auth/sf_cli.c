/* Asks the sf CLI twice: one command gives the org's address, and another the token. */
#include "salesforce/auth/sf_cli.h"

#include <stdlib.h>

#include "salesforce/auth/token_command.h"
#include "salesforce/fault.h"
#include "salesforce/http/url.h"

static bool read_instance_url(Str display, char **out, Err *err)
{
    Json *json = token_command_json(display);
    const char *url = json_text(json_get(json_get(json, "result"), "instanceUrl"));
    *out = url ? url_origin(url, "the instanceUrl of `sf org display`", err) : NULL;
    if (!url)
        err_record(err, ERR_ORG, ORG_LOGIN, "`sf org display` printed no instanceUrl");
    json_free(json);
    if (*out)
        return true;
    err->kind = ERR_ORG;
    err->fault = ORG_LOGIN;
    return false;
}

static bool ask_for_token(const char *org, Str display, Millis timeout, const Cancel *cancel, Credentials *out,
                          Err *err)
{
    const char *const words[] = {"sf", "org", "auth", "show-access-token", "-o", org, "--json", NULL};
    const TokenProgram program = {"`sf org auth show-access-token`", words};
    Buf output = {0};
    Err ignored;
    bool ok = token_program_run(&program, timeout, cancel, &output, err);
    if (ok && !token_command_parse(buf_str(&output), out, &ignored))
        ok = org_fail(err, ORG_LOGIN, "%s printed no token", program.name);
    buf_free(&output);
    /* Versions before 2.136.8 lack that command, and do not hide the token in the other. */
    return ok || (err_is(err, ERR_ORG, ORG_LOGIN) && token_command_parse(display, out, &ignored));
}

bool sf_cli_credentials(const char *org, Millis timeout, const Cancel *cancel, Credentials *out, Err *err)
{
    const char *const words[] = {"sf", "org", "display", "-o", org, "--json", NULL};
    Buf display = {0};
    char *instance_url = NULL;
    bool ok = token_program_run(&(TokenProgram){"`sf org display`", words}, timeout, cancel, &display, err) &&
              read_instance_url(buf_str(&display), &instance_url, err) &&
              ask_for_token(org, buf_str(&display), timeout, cancel, out, err);
    buf_free(&display);
    if (ok)
        xreplace(&out->instance_url, instance_url);
    else if (err_is(err, ERR_ORG, ORG_LOGIN))
        err_record_hint(err,
                        "sf_org needs the sf CLI on this user's PATH, and a login that `sf org list` shows; make "
                        "one with `sf org login web --alias %s`",
                        org);
    free(instance_url);
    return ok;
}
