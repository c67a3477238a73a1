#include "events/event.h"
#include "events/timer_period.h"

void event_free(struct event *event)
{
    for (int i = 0; i < EVENT_SOURCES; i++)
        g_free(event->sources[i].cpus);
    g_free(event->name);
    g_free(event->spelling);
    g_free(event->filter_text);
    g_free(event);
}

struct perf_event_attr event_attr(const struct event *event, int source)
{
    const struct perf_event_attr *own = &event->sources[source].attr;
    struct perf_event_attr attr = event->attr;

    attr.size = sizeof(attr);
    attr.type = own->type;
    attr.config = own->config;
    attr.config1 = own->config1;
    attr.config2 = own->config2;
    attr.bp_type = own->bp_type;
    if (event->kind == EVENT_TIMER && attr.freq) {
        attr.sample_period = event_period(event);
        attr.freq = 0;
    }
    return attr;
}

uint64_t event_period(const struct event *event)
{
    if (!event->attr.freq)
        return event->attr.sample_period;
    return event->kind == EVENT_TIMER ? timer_period(event->attr.sample_freq) : 0;
}
