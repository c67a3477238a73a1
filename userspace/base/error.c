#include "base/error.h"
#include "base/printable.h"

#include <stdio.h>

void error_say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = printable(message);
    fprintf(stderr, "aggprof: %s\n", line);
}

int error_report(const GError *error)
{
    error_say("%s", error->message);
    return error->domain == ERROR_DOMAIN ? error->code : STATUS_FAILED;
}
