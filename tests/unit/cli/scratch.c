/* The shared parts of the command line's tests. */
#include "tests/unit/cli/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char folder[] = "/tmp/sfmirror-cli-XXXXXX";

int scratch_enter(void **state)
{
    (void)state;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

int scratch_leave(void **state)
{
    (void)state;
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

void scratch_write(const char *path, Str contents)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(contents.data, 1, contents.len, file), contents.len);
    assert_int_equal(fclose(file), 0);
}

static void set_environment(const char *variables, Arena *arena)
{
    options_each(option)
    {
        unsetenv(option_name(option, AS_VARIABLE, false).text);
        unsetenv(option_name(option, AS_VARIABLE, true).text);
    }
    Str rest = str_of(variables), pair, name;
    while (str_split(&rest, ' ', &pair))
        if (pair.len > 0 && str_split(&pair, '=', &name))
            setenv(arena_text(arena, name), arena_text(arena, pair), 1);
}

bool scratch_load(Loaded *loaded, const char *words, const char *variables, const char *ini)
{
    *loaded = (Loaded){0};
    Arena *arena = &loaded->settings.arena;
    set_environment(variables, arena);
    if (ini)
        scratch_write(SETTINGS_FILE_NAME, str_of(ini));

    const char *argv[32] = {"sfmirror"};
    int argc = 1;
    Str rest = str_of(words), word;
    while (rest.len > 0 && str_split(&rest, ' ', &word))
        argv[argc++] = arena_text(arena, word);
    return command_line_parse(argc, argv, arena, &loaded->invocation, &loaded->err) &&
           settings_load(&loaded->invocation, &loaded->settings, &loaded->err);
}

void expect_within(const char *why, const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("%s: expected \"%s\" in:\n%s", why, part, text);
}
