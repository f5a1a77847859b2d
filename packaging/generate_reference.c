/* Prints the reference tables of docs/settings.md, in Markdown. */
#include <stdio.h>

#include "packaging/generate.h"
#include "settings/options.h"

static void put_setting(const Option *option)
{
    if (option->heading)
        printf("\n### %s\n\n| Setting | Default | Meaning |\n|---|---|---|\n", option->heading);
    printf("| `%s`", option->name);
    if (option->has_file_form)
        printf(", `%s`", option_name(option, AS_KEY, true).text);
    if (option->fallback)
        printf(" | `%s` | %s", option->fallback, option->help);
    else
        printf(" | %s | %s", str_of(option->unset_means).data, option->help);

    if (option->kind == OPTION_CHOICE && !strchr(option->help, '`')) {
        Str rest = str_of(option->placeholder), word;
        for (const char *lead = " One of"; str_split(&rest, '|', &word); lead = ",")
            printf("%s `%.*s`", lead, (int)word.len, word.data);
        putchar('.');
    }
    if (option->example)
        printf(" Such as `%s`.", option->example);
    puts(option->secret ? " A secret. |" : " |");
}

static void put_flag(const Option *option)
{
    printf("| `%s%s%s` | ", option_name(option, AS_FLAG, false).text, option->placeholder ? " " : "",
           str_of(option->placeholder).data);
    const char *separator = "";
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (option_is_flag_of(option, &commands[i])) {
            printf("%s`%s`", separator, commands[i].name);
            separator = ", ";
        }
    }
    printf(" | %s |\n", option->help);
}

void generate_reference(void)
{
    puts("## Commands\n\n| Command | Does |\n|---|---|");
    for (const Command *command = commands; command < commands + COMMAND_COUNT; command++)
        printf("| `%s%s` | %s |\n", command->name, command_arguments(command), command->description);

    puts("\n| Flag | Commands | Meaning |\n|---|---|---|");
    options_each(option)
    {
        if (!option_is_setting(option) && option != option_named("config"))
            put_flag(option);
    }

    puts("\n## Settings");
    options_each(option)
    {
        if (option_is_setting(option))
            put_setting(option);
    }

    puts("\n## Exit status\n\n| Status | Meaning |\n|---|---|");
    for (size_t i = 0; i < EXIT_STATUS_COUNT; i++)
        printf("| %d | %s |\n", exit_statuses[i].status, exit_statuses[i].meaning);
}
