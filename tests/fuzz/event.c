/* A list of events. What is accepted must mean the same when it is read back from its spelling. */
#include "events/event_parser.h"
#include "events/request.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = size ? g_strndup((const char *)data, size) : g_strdup("");
    g_autoptr(GError) error = NULL;
    struct request request;

    request_init(&request);
    const bool accepted = request_add_events(&request, text, &error);
    g_assert(accepted == !error);
    for (guint i = 0; i < request.events->len; i++) {
        const struct event *event = request.events->pdata[i];
        g_autoptr(event_t) again = event_parse(event->spelling, PMU_DIRECTORY, NULL);

        g_assert(again || strlen(event->spelling) > 1000);
        if (again) {
            const struct perf_event_attr before = event_attr(event, 0),
                                         after = event_attr(again, 0);

            g_assert(before.type == after.type && before.config == after.config &&
                     before.sample_period == after.sample_period &&
                     before.exclude_user == after.exclude_user);
        }
    }
    request_clear(&request);
    return 0;
}
