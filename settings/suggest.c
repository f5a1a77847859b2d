/* Did-you-mean, by edit distance. */
#include "settings/suggest.h"

#include "base/text/spelling.h"

static bool contains(Str whole, Str part)
{
    return part.len >= 3 && memmem(whole.data, whole.len, part.data, part.len);
}

/* Lower is nearer, and SIZE_MAX is not near at all. A slip of the fingers beats an abbreviation, and that a
 * name within what was typed. */
static size_t remoteness(Str typed, const char *name)
{
    if (typed.len >= OPTION_NAME_SIZE)
        return SIZE_MAX;
    size_t distance = spelling_distance(typed, str_of(name));
    if (distance <= 1 + typed.len / 6)
        return distance;
    if (contains(str_of(name), typed))
        return OPTION_NAME_SIZE + distance;
    return contains(typed, str_of(name)) ? 2 * (size_t)OPTION_NAME_SIZE + distance : SIZE_MAX;
}

const char *suggest_command(Str typed)
{
    const char *nearest = NULL;
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        size_t score = remoteness(typed, commands[i].name);
        if (score < best) {
            best = score;
            nearest = commands[i].name;
        }
    }
    return nearest;
}

OptionName suggest_option(Str typed, Spelling spelling)
{
    OptionName nearest = {""};
    size_t best = SIZE_MAX;
    options_each(option)
    {
        if (spelling == AS_KEY && !option_is_setting(option))
            continue;
        for (int file_form = 0; file_form <= option->has_file_form; file_form++) {
            size_t score = remoteness(typed, option_name(option, AS_KEY, file_form).text);
            if (score < best) {
                best = score;
                nearest = option_name(option, spelling, file_form || (option->secret && spelling == AS_FLAG));
            }
        }
    }
    return nearest;
}
