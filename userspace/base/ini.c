#include "base/ini.h"

#include "base/error.h"

#include <errno.h>
#include <stdio.h>

#define LARGEST_FILE (1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

static GString *text_load(const char *path, GError **error)
{
    g_autofree char *bytes = g_malloc(LARGEST_FILE + 1);
    FILE *file = fopen(path, "re");
    gsize size = file ? fread(bytes, 1, LARGEST_FILE + 1, file) : 0;
    const char *problem = !file || ferror(file) ? g_strerror(errno)
                          : size > LARGEST_FILE ? "it is over 1 MiB"
                                                : NULL;
    const bool wide = size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2));
    g_autofree char *narrowed =
        wide ? g_convert(bytes, (gssize)size, "UTF-8", "UTF-16", NULL, &size, NULL) : NULL;

    if (file)
        fclose(file);
    if (!problem && (wide ? !narrowed : memchr(bytes, '\0', size) != NULL))
        problem = "it is not text";
    if (!problem)
        return g_string_new_len(wide ? narrowed : bytes, (gssize)size);
    (void)fail_usage(error, "cannot read the config file %s: %s; name another with --config", path,
                     problem);
    return NULL;
}

/* A comment starts a line, or follows a space outside quotes. */
static char *comment_cut(char *line)
{
    char quote = 0;

    for (char *at = line; *at; at++) {
        if (!quote && strchr("#;", *at) && (at == line || g_ascii_isspace(at[-1])))
            *at-- = '\0';
        else if (quote ? *at == quote : strchr("\"'", *at) && strchr(at + 1, *at))
            quote = quote ? 0 : *at;
    }
    return g_strstrip(line);
}

static char *unquoted(char *text)
{
    const size_t length = strlen(g_strstrip(text));

    if (length < 2 || !strchr("\"'", *text) || strchr(text + 1, *text) != text + length - 1)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

static bool line_read(char *line, const char **section, ini_handler *handler, void *context,
                      GError **error)
{
    if (*line == '[' && !g_str_has_suffix(line, "]"))
        return fail_usage(error, "the section's name lacks its ]");
    if (*line == '[') {
        line[strlen(line) - 1] = '\0';
        *section = g_strstrip(line + 1);
        return handler(context, *section, NULL, NULL, error);
    }
    char *value = line + strcspn(line, "=: \t");
    g_autofree char *key = g_strdelimit(g_ascii_strdown(line, value - line), "_", '-');

    value += strspn(value, " \t");
    value += *value == '=' || *value == ':';
    return handler(context, *section, key + strspn(key, "-"), unquoted(value), error);
}

bool ini_read(const char *path, ini_handler *handler, void *context, GError **error)
{
    g_autoptr(GString) text = text_load(path, error);
    const char *section = NULL;

    if (!text)
        return false;
    g_string_replace(text, BYTE_ORDER_MARK, "", 0);
    g_string_replace(text, NO_BREAK_SPACE, " ", 0);
    g_auto(GStrv) lines = g_regex_split_simple("\r\n?|\n", text->str, G_REGEX_RAW, 0);

    for (guint i = 0; lines[i]; i++) {
        if (*comment_cut(lines[i]) && !line_read(lines[i], &section, handler, context, error)) {
            g_prefix_error(error, "%s, line %u: ", path, i + 1);
            return false;
        }
    }
    return true;
}
