#include "check/alert.h"

#include "monitor/alerts/post.h"

void check_alert(Checker *checker)
{
    static const Alert test = {ALERT_FIRING, {.code = "test", .message = "This is a test, sent by `sfmirror check`"}};
    const Settings *settings = checker->settings;
    AlertReceiver receiver = {settings->alert_url, settings->ca_file};
    const char *org = checker->stage >= REACHED_LOGIN ? org_id(checker->org) : NULL;
    Err failure;

    if (!settings->send_alert)
        return;
    if (!receiver.url)
        check_report(checker, CHECK_FAILED, "alert", "set alert_url or alert_url_file", "there is nowhere to send it");
    else if (alert_post(receiver, &test, org, checker->stop, &failure) == POST_ACCEPTED)
        check_report(checker, CHECK_OK, "alert", NULL, "alert_url accepted a test");
    else
        check_report_err(checker, "alert", &failure, "try again, or check the receiver");
}
