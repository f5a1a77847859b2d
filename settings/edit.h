/* Changes one setting in the text of a settings file. Every other line stays byte for byte, with its ending, and
 * settings_file_read gives back exactly the value that was set: no value can spill into another key. No I/O. */
#pragma once

#include "base/buf.h"
#include "settings/options.h"

/* The setting's line is replaced, in either of its forms. A new one goes under its commented-out example, or else at
 * the end. A NULL value removes the line. Fails with ERR_INPUT, leaving the text alone and quoting none of the value,
 * if no line can hold the value. */
bool settings_edit(Buf *text, const Option *option, bool file_form, const char *value, Err *err);
