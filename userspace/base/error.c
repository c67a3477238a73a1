#include "base/error.h"
#include "base/printable.h"

#include <stdio.h>

/* Its messages have several lines, and are printable already. */
#define MARKED_DOMAIN (g_quark_from_static_string("aggprof-marked"))

void error_say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = printable(message);
    fprintf(stderr, "aggprof: %s\n", line);
}

void error_set_marked(GError **error, const char *text, const char *at, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *before = g_strndup(text, at - text);
    g_auto(GStrv) shown = g_new0(char *, 4);
    shown[0] = printable(message);
    shown[1] = printable(text);
    shown[2] = printable(before);
    g_set_error(error, MARKED_DOMAIN, STATUS_USAGE, "%s\n    %s\n    %*s^", shown[0], shown[1],
                printable_width(shown[2]), "");
}

int error_report(const GError *error)
{
    if (error->domain == MARKED_DOMAIN) {
        fprintf(stderr, "aggprof: %s\n", error->message);
        return error->code;
    }
    error_say("%s", error->message);
    return error->domain == ERROR_DOMAIN && error->code != STATUS_BUSY ? error->code
                                                                       : STATUS_FAILED;
}
