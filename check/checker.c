#include "check/checker.h"

#include <stdarg.h>

void check_report(Checker *checker, CheckLevel level, const char *name, const char *fix, const char *format, ...)
{
    Buf message = {0};
    va_list arguments;

    /* After a request to stop, every call fails, through no fault of the set-up. */
    if (cancel_raised(checker->stop))
        return;
    va_start(arguments, format);
    buf_vprintf(&message, format, arguments);
    va_end(arguments);
    check_results_add(
        checker->results,
        (CheckResult){
            .level = level, .name = name, .message = buf_text(&message), .fix = fix, .object = checker->object});
    buf_free(&message);
}

void check_report_err(Checker *checker, const char *name, const Err *err, const char *fix)
{
    check_report(checker, CHECK_FAILED, name, err->hint[0] ? err->hint : fix, "%s", err->message);
}

void check_list_add(Buf *list, const char *name)
{
    buf_printf(list, "%s%s", list->len > 0 ? ", " : "", name);
}
