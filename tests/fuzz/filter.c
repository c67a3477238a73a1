/* A filter. What is accepted must compile to the same entries from its standard form. */
#include "events/event_parser.h"
#include "events/filter_compiler.h"

static bool yes(void)
{
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(event_t) event = event_parse("cycles:pp", PMU_DIRECTORY, NULL);
    g_autoptr(GError) error = NULL;
    struct settings settings = {0};

    event->filter_text = size ? g_strndup((const char *)data, size) : g_strdup("");
    const bool accepted = filter_compile(event, yes, &settings, &error);
    g_assert(accepted == !error);
    if (accepted) {
        const struct filter first = event->filter;

        g_assert(filter_compile(event, yes, &settings, NULL));
        g_assert(!memcmp(&first, &event->filter, sizeof(first)));
    }
    return 0;
}
