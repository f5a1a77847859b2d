/* Prints sfmirror.1. */
#include <stdio.h>

#include "cli/help.h"
#include "packaging/generate.h"

/* Escapes for roff, and sets `backquoted` words in bold. */
static void put_roff(const char *text)
{
    bool bold = false;
    if (*text == '.' || *text == '\'')
        fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '`') {
            bold = !bold;
            fputs(bold ? "\\fB" : "\\fR", stdout);
        } else if (*text == '-' || *text == '\\') {
            fputs(*text == '-' ? "\\-" : "\\e", stdout);
        } else {
            putchar(*text);
        }
    }
}

static void put_line(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    put_roff(text);
    puts(after);
}

static void put_option(const Option *option)
{
    fputs(".TP\n\\fB", stdout);
    put_roff(option_name(option, option->secret ? AS_KEY : AS_FLAG, false).text);
    if (option->placeholder && !option->secret)
        printf(" \\fI%s", option->placeholder);
    if (option->has_file_form)
        put_line("\\fR, \\fB", option_name(option, AS_FLAG, true).text, " \\fIFILE\\fR");
    else
        puts("\\fR");
    put_line("", option->help, "");
    if (option_default(option))
        put_line("Default: ", option_default(option), ".");
}

static void put_command(const Command *command)
{
    printf(".SS sfmirror %s%s\n", command->name, command_arguments(command));
    put_line("", command->description, "");
    options_each(option)
    {
        if (option_is_flag_of(option, command) && option != option_named("config"))
            put_option(option);
    }
    for (const Example *example = command->examples; example->line; example++) {
        put_line(".PP\n", example->purpose, ":");
        put_line(".RS\n\\fB", example->line, "\\fR\n.RE");
    }
}

void generate_man_page(void)
{
    puts(".TH SFMIRROR 1 \"\" \"sfmirror " SFMIRROR_VERSION "\" \"User Commands\"\n"
         ".nh\n"
         ".ad l\n"
         ".SH NAME\n"
         "sfmirror \\- keep PostgreSQL or SQLite tables equal to a Salesforce org\n"
         ".SH SYNOPSIS\n"
         "\\fBsfmirror\\fR \\fICOMMAND\\fR [\\fIFLAG\\fR...] [\\fIARGUMENT\\fR...]\n"
         ".br\n"
         "\\fBsfmirror\\fR \\fBhelp\\fR \\fICOMMAND\\fR | \\fB\\-\\-help\\fR | \\fB\\-\\-version\\fR\n"
         ".SH DESCRIPTION\n"
         "sfmirror loads a Salesforce org's objects into tables, and keeps them current from Change Data Capture.\n"
         "Rows and the stream's position commit together, so it can be stopped at any moment.\n"
         "Results go to standard output; logs and progress go to standard error.\n"
         ".SH COMMANDS");
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        put_command(&commands[i]);

    put_line(".SH SETTINGS\n", help_on_settings, "");
    put_option(option_named("config"));
    options_each(option)
    {
        if (option->heading)
            put_line(".SS ", option->heading, "");
        if (option_is_setting(option))
            put_option(option);
    }

    puts(".SH EXIT STATUS");
    for (size_t i = 0; i < EXIT_STATUS_COUNT; i++) {
        printf(".TP\n.B %d\n", exit_statuses[i].status);
        put_line("", exit_statuses[i].meaning, ".");
    }
    puts(".SH SIGNALS\n"
         "TERM and INT commit the transactions that are whole, and exit 0.\n"
         "A second one exits at once, which loses nothing either.\n"
         ".SH ENVIRONMENT\n"
         ".TP\n.B NO_COLOR\nTurns colour off.\n"
         ".TP\n.BR https_proxy \", \" no_proxy\nThe proxy for all traffic to Salesforce.\n"
         ".TP\n.BR PGPASSWORD \", \" PGPASSFILE \" and the rest of libpq's\"\nApply to a PostgreSQL target.\n"
         ".SH SEE ALSO\n"
         "The manual, in \\fIshare/doc/sfmirror\\fR under the installation prefix.");
}
