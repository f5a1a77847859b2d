/* Prints --help from the catalog. */
#include "cli/help.h"

#include "cli/terminal.h"

enum { PAGE_WIDTH = 80, COMMAND_COLUMN = 12, OPTION_COLUMN = 27, STATUS_COLUMN = 5 };

const char help_on_settings[] =
    "Each setting is a flag (`--client-id`), a variable (`SFMIRROR_CLIENT_ID`) and a key (`client_id`) in the settings "
    "file, in that order of strength. Secrets are not flags. They and `target` also have a `_file` form, which names a "
    "file that holds the value. Lists are separated by commas, and durations end in ms, s, m, h or d.";

static void print_heading(const Terminal *page, const char *heading)
{
    terminal_newline(page);
    terminal_wrap(page, STYLE_BOLD, 0, "%s:", heading);
}

/* Goes on to `column`, on the next line if this one has passed it. */
static void move_to(const Terminal *page, size_t used, size_t column)
{
    if (used + 2 > column) {
        terminal_newline(page);
        used = 0;
    }
    terminal_print(page, STYLE_PLAIN, "%*s", (int)(column - used), "");
}

static void print_option(const Terminal *page, const Option *option)
{
    size_t used =
        terminal_print(page, STYLE_PLAIN, "  %s", option_name(option, option->secret ? AS_KEY : AS_FLAG, false).text);
    if (option->placeholder && !option->secret)
        used += terminal_print(page, STYLE_PLAIN, " %s", option->placeholder);
    if (option->has_file_form)
        used += terminal_print(page, STYLE_PLAIN, ", %s FILE", option_name(option, AS_FLAG, true).text);
    move_to(page, used, OPTION_COLUMN);
    if (option_default(option))
        terminal_wrap(page, STYLE_PLAIN, OPTION_COLUMN, "%s Default: %s", option->help, option_default(option));
    else
        terminal_wrap(page, STYLE_PLAIN, OPTION_COLUMN, "%s", option->help);
}

static void print_example(const Terminal *page, const Example *example)
{
    terminal_wrap(page, STYLE_DIM, 0, "  # %s", example->purpose);
    terminal_wrap(page, STYLE_PLAIN, 0, "  %s", example->line);
}

static void print_command(const Terminal *page, const Command *command)
{
    terminal_wrap(page, STYLE_PLAIN, 0, "Usage: sfmirror %s [FLAG...]%s", command->name, command_arguments(command));
    terminal_newline(page);
    terminal_wrap(page, STYLE_PLAIN, 0, "%s", command->description);
    print_heading(page, "Flags");
    options_each(option)
    {
        if (option_is_flag_of(option, command))
            print_option(page, option);
    }
    print_heading(page, "Examples");
    for (const Example *example = command->examples; example->line; example++)
        print_example(page, example);
    terminal_newline(page);
    terminal_wrap(page, STYLE_PLAIN, 0, "Settings such as --target and --url are listed by `sfmirror --help`.");
}

static void print_settings(const Terminal *page)
{
    print_heading(page, "Settings");
    terminal_print(page, STYLE_PLAIN, "  ");
    terminal_wrap(page, STYLE_PLAIN, 2, "%s", help_on_settings);
    terminal_newline(page);
    print_option(page, option_named("config"));
    options_each(option)
    {
        if (option->heading)
            print_heading(page, option->heading);
        if (option_is_setting(option))
            print_option(page, option);
    }
}

static void print_program(const Terminal *page)
{
    terminal_wrap(page, STYLE_PLAIN, 0, "sfmirror keeps PostgreSQL or SQLite tables equal to a Salesforce org.");
    terminal_newline(page);
    terminal_wrap(page, STYLE_PLAIN, 0, "Usage: sfmirror COMMAND [FLAG...] [ARGUMENT...]");
    terminal_wrap(page, STYLE_PLAIN, 0, "       sfmirror help COMMAND | --help | --version");
    print_heading(page, "Commands");
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        move_to(page, terminal_print(page, STYLE_PLAIN, "  %s", commands[i].name), COMMAND_COLUMN);
        terminal_wrap(page, STYLE_PLAIN, COMMAND_COLUMN, "%s", commands[i].summary);
    }
    print_heading(page, "Examples");
    static const CommandId first_steps[] = {COMMAND_INIT, COMMAND_CHECK, COMMAND_FOLLOW, COMMAND_STATUS};
    for (size_t i = 0; i < COUNT_OF(first_steps); i++)
        print_example(page, commands[first_steps[i]].examples);
    print_settings(page);
    print_heading(page, "Exit status");
    for (size_t i = 0; i < EXIT_STATUS_COUNT; i++) {
        move_to(page, terminal_print(page, STYLE_PLAIN, "  %d", exit_statuses[i].status), STATUS_COLUMN);
        terminal_wrap(page, STYLE_PLAIN, STATUS_COLUMN, "%s", exit_statuses[i].meaning);
    }
}

void help_print(FILE *file, const Command *command)
{
    Terminal page = terminal_of(file);
    page.width = PAGE_WIDTH;
    if (command)
        print_command(&page, command);
    else
        print_program(&page);
}
