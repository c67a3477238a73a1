#include "capture/event.h"
#include "base/spelling.h"
#include "base/units.h"

#define DEFAULT_EVENTS "cpu"

static const struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} known_events[] = {
    {"cpu", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
};

static void event_free(void *item)
{
    struct event *event = item;

    g_free(event->name);
    g_free(event->spelling);
    g_free(event);
}

GPtrArray *events_new(void)
{
    return g_ptr_array_new_with_free_func(event_free);
}

static gboolean event_is_named(const void *event, const void *name)
{
    return g_str_equal(((const struct event *)event)->name, name);
}

bool events_parse(GPtrArray *events, const char *list, GError **error)
{
    g_auto(GStrv) spellings = g_strsplit(*list ? list : " ", ",", -1);

    for (char **spelling = spellings; *spelling; spelling++) {
        const int found = SPELLING_FIND(*spelling, "event", known_events, error);

        if (found < 0)
            return false;
        if (g_ptr_array_find_with_equal_func(events, known_events[found].name, event_is_named,
                                             NULL))
            continue;
        struct event *event = g_new0(struct event, 1);
        event->name = g_strdup(known_events[found].name);
        event->spelling = g_strdup(event->name);
        event->attr.type = known_events[found].type;
        event->attr.config = known_events[found].config;
        g_ptr_array_add(events, event);
    }
    return true;
}

void events_complete(GPtrArray *events, int64_t frequency)
{
    if (!events->len)
        events_parse(events, DEFAULT_EVENTS, NULL);
    for (guint i = 0; i < events->len; i++) {
        struct event *event = events->pdata[i];

        event->attr.freq = 1;
        event->attr.sample_freq = (uint64_t)frequency;
    }
}

uint64_t event_period(const struct event *event)
{
    return SECOND / event->attr.sample_freq;
}
