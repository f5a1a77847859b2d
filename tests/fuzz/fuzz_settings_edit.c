/* Editing a settings file: the real reader then finds the new value, and every other setting as it was. The input is
 * the value, a NUL, and the file. */
#include "settings/edit.h"
#include "settings/file.h"
#include "tests/fuzz/fuzz.h"

static bool parse(Str text, Arena *arena, GivenSet *out)
{
    Err err;
    return settings_file_parse("fuzz.ini", text, arena, out, &err);
}

static void try_edit(Str file, const GivenSet *before, const Option *option, bool file_form, const char *value)
{
    Arena arena = {0};
    Buf text = {0};
    GivenSet after = {0};
    Err err;
    buf_add(&text, file.data, file.len);
    if (settings_edit(&text, option, file_form, value, &err)) {
        require(parse(buf_str(&text), &arena, &after));
        options_each(other)
        {
            Given was = before->of[other - options], is = after.of[other - options];
            Given wanted = other == option ? (Given){.text = value, .file_form = file_form} : was;
            require(text_equal(is.text, wanted.text) && (!is.text || is.file_form == wanted.file_form));
        }
    } else {
        require(err.kind == ERR_INPUT && str_equal(buf_str(&text), file));
    }
    buf_free(&text);
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    GivenSet before = {0};
    Str file = {(const char *)data, size}, typed = take_first_part(&file);
    const char *value = typed.len > 0 ? arena_text(&arena, typed) : NULL;
    if (parse(file, &arena, &before)) {
        try_edit(file, &before, option_named("url"), false, value);
        try_edit(file, &before, option_named("target"), true, value);
    }
    arena_free(&arena);
    return 0;
}
