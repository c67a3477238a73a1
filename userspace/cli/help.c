/* A command's --help, from its tables. */
#include "cli/config.h"

#define LINE_WIDTH 80
#define HELP_COLUMN 26

/* Starts at `column`, and goes on there after each break. */
static void paragraph_print(const char *text, int column)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int used = column;

    for (char **word = words; *word; word++) {
        if (used > column && used + 1 + (int)strlen(*word) >= LINE_WIDTH)
            used = printf("\n%*s", column, "") - 1;
        used += printf("%s%s", used > column ? " " : "", *word);
    }
    putchar('\n');
}

static void option_print(const struct option_spec *option)
{
    int used = printf("  ");

    used +=
        option->letter ? printf("-%c%s", option->letter, option->name ? ", " : "") : printf("    ");
    if (option->name)
        used += printf("--%s", option->name);
    if (option->value)
        used += printf(" %s", option->value);
    if (used >= HELP_COLUMN)
        used = printf("\n") - 1;
    printf("%*s", HELP_COLUMN - used, "");
    paragraph_print(option->help, HELP_COLUMN);
}

void options_print_help(const struct command *command)
{
    printf("Usage: aggprof %s %s\n\n", command->name, command->usage);
    paragraph_print(command->details, 0);
    for (int i = 0; i < OPTION_GROUPS && command->groups[i]; i++) {
        if (!i || !g_str_equal(command->groups[i]->title, command->groups[i - 1]->title))
            printf("\n%s:\n", command->groups[i]->title);
        for (const struct option_spec *option = command->groups[i]->options; option->set; option++)
            option_print(option);
    }
    printf("\nConfiguration%s:\n",
           command->config == CONFIG_ALWAYS ? " (by default from " DEFAULT_CONFIG ")" : "");
    option_print(&config_option);
    printf("\nExamples:\n%s", command->examples);
}
