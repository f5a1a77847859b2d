/* Prints the bash completion script. It needs nothing from the bash-completion package. */
#include <stdio.h>

#include "packaging/generate.h"
#include "settings/options.h"

/* compgen's arguments for the flag's value. */
static void put_value_case(const Option *option, bool file_form)
{
    printf("        %s) ", option_name(option, AS_FLAG, file_form).text);
    if (file_form || option->kind == OPTION_PATH) {
        fputs("_sfmirror_offer -f; ", stdout);
    } else if (option->kind == OPTION_CHOICE) {
        fputs("_sfmirror_offer -W '", stdout);
        for (const char *at = option->placeholder; *at; at++)
            putchar(*at == '|' ? ' ' : *at);
        fputs("'; ", stdout);
    } else if (option == option_named("from")) {
        fputs("_sfmirror_offer -W 'latest earliest'; ", stdout);
    }
    puts("return ;;");
}

/* The command's own flags, or the settings if it is NULL. */
static void put_flags(const Command *command)
{
    options_each(option)
    {
        if (command ? !option_is_flag_of(option, command) : !option_is_setting(option))
            continue;
        if (!option->secret)
            printf(" %s", option_name(option, AS_FLAG, false).text);
        if (option->has_file_form)
            printf(" %s", option_name(option, AS_FLAG, true).text);
    }
}

void generate_completion(void)
{
    puts("# shellcheck shell=bash\n"
         "# Completion for sfmirror.\n"
         "\n"
         "_sfmirror_offer() {\n"
         "    [[ $1 == -f ]] && compopt -o filenames 2>/dev/null\n"
         "    mapfile -t COMPREPLY < <(compgen \"$@\" -- \"$current\")\n"
         "}\n"
         "\n"
         "_sfmirror() {\n"
         "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} word command='' flags=''\n"
         "    COMPREPLY=()\n"
         "    # Bash splits --flag=value into three words.\n"
         "    [[ $current == = ]] && current=\n"
         "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}\n"
         "    case $previous in");
    options_each(option)
    {
        if (option->kind != OPTION_SWITCH && !option->secret)
            put_value_case(option, false);
        if (option->has_file_form)
            put_value_case(option, true);
    }
    puts("    esac\n"
         "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
         "        case $word in");
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        printf("            %s) command=%s flags='", commands[i].name,
               commands[i].takes == TAKES_FILES ? "files" : "other");
        put_flags(&commands[i]);
        puts("'; break ;;");
    }
    fputs("        esac\n"
          "    done\n"
          "    if [[ $current == -* ]]; then\n"
          "        _sfmirror_offer -W \"${flags:---config} --help --version",
          stdout);
    put_flags(NULL);
    fputs("\"\n"
          "    elif [[ $command == files ]]; then\n"
          "        _sfmirror_offer -f\n"
          "    elif [[ -z $command ]]; then\n"
          "        _sfmirror_offer -W 'help",
          stdout);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        printf(" %s", commands[i].name);
    puts("'\n"
         "    fi\n"
         "}\n"
         "\n"
         "complete -F _sfmirror sfmirror");
}
