/* Colour, width and wrapping. */
#include "cli/terminal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text/text.h"

enum { USUAL_WIDTH = 80, LEAST_ROOM = 10 };

Terminal terminal_of(FILE *file)
{
    Terminal terminal = {.file = file};
    if (!isatty(fileno(file)))
        return terminal;
    struct winsize size = {0};
    terminal.width = ioctl(fileno(file), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : USUAL_WIDTH;
    terminal.interactive = !text_equal(getenv("TERM"), "dumb");
    terminal.colour = terminal.interactive && str_of(getenv("NO_COLOR")).len == 0;
    return terminal;
}

static size_t columns_of(Str text)
{
    size_t columns = 0;
    for (size_t i = 0; i < text.len; i++)
        columns += ((unsigned char)text.data[i] & 0xC0) != 0x80;
    return columns;
}

PRINTF_LIKE(2, 0) static void add_printable(Buf *out, const char *format, va_list arguments)
{
    char *raw = NULL;
    if (vasprintf(&raw, format, arguments) < 0)
        out_of("memory");
    text_add_printable(out, str_of(raw));
    free(raw);
}

static void put_styled(const Terminal *terminal, Style style, const char *text)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1", [STYLE_DIM] = "2", [STYLE_GOOD] = "32", [STYLE_WARNING] = "33", [STYLE_BAD] = "1;31"};
    if (terminal->colour && style != STYLE_PLAIN)
        fprintf(terminal->file, "\033[%sm%s\033[0m", codes[style], text);
    else
        fputs(text, terminal->file);
}

size_t terminal_print(const Terminal *terminal, Style style, const char *format, ...)
{
    Buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    add_printable(&text, format, arguments);
    va_end(arguments);

    put_styled(terminal, style, buf_text(&text));
    size_t columns = columns_of(buf_str(&text));
    buf_free(&text);
    return columns;
}

void wrap_add(Buf *out, const char *text, size_t room, const char *line_break)
{
    size_t used = 0;
    while (*text) {
        size_t gap = strspn(text, " ");
        Str word = {text + gap, strcspn(text + gap, " ")};
        if (used > 0 && word.len > 0 && used + gap + columns_of(word) > room) {
            buf_add_text(out, line_break);
            text += gap;
            used = gap = 0;
        }
        buf_add(out, text, gap + word.len);
        used += gap + columns_of(word);
        text += gap + word.len;
    }
}

void terminal_wrap(const Terminal *terminal, Style style, size_t indent, const char *format, ...)
{
    Buf text = {0}, line_break = {0}, wrapped = {0};
    va_list arguments;
    va_start(arguments, format);
    add_printable(&text, format, arguments);
    va_end(arguments);

    /* With hardly any room, or no terminal, one long line reads better. */
    size_t room = terminal->width >= indent + LEAST_ROOM ? terminal->width - indent : SIZE_MAX;
    buf_printf(&line_break, "\n%*s", (int)indent, "");
    wrap_add(&wrapped, buf_text(&text), room, buf_text(&line_break));
    put_styled(terminal, style, buf_text(&wrapped));
    terminal_newline(terminal);
    buf_free(&text);
    buf_free(&line_break);
    buf_free(&wrapped);
}

void terminal_newline(const Terminal *terminal)
{
    fputc('\n', terminal->file);
}
