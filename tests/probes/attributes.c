/* attributes PMUS SPELLING [FILTER]: prints the perf_event_attr of each source, as JSON. */
#include "base/error.h"
#include "events/event_parser.h"
#include "events/filter_compiler.h"

#include <stdio.h>

#define SHOW(field) printf("\"" #field "\": %llu, ", (unsigned long long)attr.field)

static bool yes(void)
{
    return true;
}

int main(int argc, char **argv)
{
    GError *error = NULL;
    struct settings settings = {0};
    struct event *event = event_parse(argv[2], argv[1], &error);

    if (event && argc > 3)
        event->filter_text = g_strdup(argv[3]);
    if (!event || (event->filter_text && !filter_compile(event, yes, &settings, &error)))
        return error_report(error);
    for (int i = 0; i < event->source_count; i++) {
        const struct perf_event_attr attr = event_attr(event, i);

        printf("{");
        SHOW(type), SHOW(config), SHOW(config1), SHOW(config2), SHOW(bp_type), SHOW(sample_period),
            SHOW(freq);
        SHOW(exclude_user), SHOW(exclude_kernel), SHOW(exclude_hv), SHOW(exclude_host),
            SHOW(exclude_guest);
        SHOW(precise_ip), SHOW(sample_type);
        printf("\"name\": \"%s\", \"cpus\": \"%s\"}\n", event->name,
               event->sources[i].cpus ? event->sources[i].cpus : "");
    }
    return 0;
}
