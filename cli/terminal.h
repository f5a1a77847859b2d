/* Text for people: colour, width, wrapping, and printing what came from outside safely. */
#pragma once

#include <stdio.h>

#include "base/buf.h"

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_WARNING, STYLE_BAD } Style;

typedef struct {
    FILE *file;
    bool interactive; /* a terminal that can move its cursor */
    bool colour;      /* interactive, and NO_COLOR is not set */
    size_t width;     /* in columns; 0 if it is no terminal, and then nothing is wrapped */
} Terminal;

Terminal terminal_of(FILE *file);

/* Prints within a line. Control characters, newlines among them, are escaped. Returns the columns taken. */
PRINTF_LIKE(3, 4) size_t terminal_print(const Terminal *terminal, Style style, const char *format, ...);

/* Prints the rest of a line that has reached column `indent`, and ends it. Text that does not fit is broken at spaces,
 * and goes on at the same column. Control characters are escaped. */
PRINTF_LIKE(4, 5) void terminal_wrap(const Terminal *terminal, Style style, size_t indent, const char *format, ...);

void terminal_newline(const Terminal *terminal);

/* Appends text broken at spaces into lines of `room` columns, with `line_break` between them. */
void wrap_add(Buf *out, const char *text, size_t room, const char *line_break);
