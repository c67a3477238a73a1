/*
 * In the manual pages, each command and each group of options has a subsection, and each option a
 * tagged paragraph. Help is their first paragraphs, which use no macro but .SS and .TP.
 */
#include "cli/help.h"

#include "base/embed.h"

#include <stdio.h>

#define LINE_WIDTH 80
#define HELP_COLUMN 26

EMBED(manual, EMBEDDED_FILE("docs/aggprof.8") EMBEDDED_FILE("docs/aggprof-push.8"));

/* Starts at `column`, and goes on there after each break. */
static void paragraph_print(const char *text, int column)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \n", -1);
    int used = column;

    for (char **word = words; *word; word++) {
        if (used > column && used + 1 + (int)strlen(*word) >= LINE_WIDTH)
            used = printf("\n%*s", column, "") - 1;
        used += printf("%s%s", used > column ? " " : "", *word);
    }
    putchar('\n');
}

/* The lines from `roff` up to the next macro, without fonts and escapes. */
static char *paragraph_text(const char *roff)
{
    const char *end = strstr(roff, "\n.");
    g_autoptr(GRegex) escapes = g_regex_new("\\\\(f[BIR]|&|(?=-))", 0, 0, NULL);

    return g_regex_replace_literal(escapes, roff, end ? end - roff : -1, 0, "", 0, NULL);
}

/* The caller frees it. */
static char *subsection_find(const char *heading)
{
    g_autofree char *line = g_strdup_printf("\n.SS %s\n", heading);
    const char *start = strstr(manual, line) + strlen(line);
    const char *end = strstr(start, "\n.S");

    return end ? g_strndup(start, end - start) : g_strdup(start);
}

static void options_print(const char *heading)
{
    g_autofree char *subsection = subsection_find(heading);

    for (const char *at = subsection; (at = strstr(at, ".TP\n"));) {
        at += strlen(".TP\n");
        g_autofree char *text = paragraph_text(at);
        const int tag = (int)strcspn(text, "\n");
        int used = printf("  %s%.*s", text[1] == '-' ? "    " : "", tag, text);

        if (used >= HELP_COLUMN)
            used = printf("\n") - 1;
        printf("%*s", HELP_COLUMN - used, "");
        paragraph_print(text + tag + 1, HELP_COLUMN);
    }
}

void help_print(const struct command *command)
{
    g_autofree char *subsection = subsection_find(command->name);
    g_autofree char *description = paragraph_text(subsection);

    printf("Usage: aggprof %s %s\n\n", command->name, command->usage);
    paragraph_print(description, 0);
    puts("\nOptions:");
    for (int i = 0; i < OPTION_GROUPS && command->groups[i].group; i++)
        options_print(command->groups[i].group->heading);
    options_print("Every command");
    printf("\nExamples:\n%s", command->examples);
}
