/* Filling in errors. The arguments may point into the error itself. */
#include "base/err.h"

#include "base/buf.h"

/* Takes the text over. What does not fit is cut between characters, and ends in three dots. */
static void store(char *field, size_t size, Buf *text)
{
    static const char cut_mark[] = "...";
    if (text->len >= size) {
        text->len = size - sizeof cut_mark;
        while (text->len > 0 && (text->data[text->len] & 0xC0) == 0x80)
            text->len--;
        buf_add_text(text, cut_mark);
    }
    memcpy(field, buf_text(text), text->len + 1);
    buf_free(text);
}

void err_record(Err *err, ErrKind kind, int fault, const char *format, ...)
{
    Buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    store(err->message, sizeof err->message, &text);
    err->kind = kind;
    err->fault = fault;
    err->hint[0] = '\0';
}

void err_record_hint(Err *err, const char *format, ...)
{
    Buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    store(err->hint, sizeof err->hint, &text);
}

void err_record_context(Err *err, const char *format, ...)
{
    Buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    buf_printf(&text, ": %s", err->message);
    store(err->message, sizeof err->message, &text);
}
