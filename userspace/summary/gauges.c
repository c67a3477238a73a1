#include "summary/gauges.h"

static const struct {
    const char *name, *unit;
    enum merge merge;
} own_gauges[OWN_GAUGES] = {
    [GAUGE_LOOP_CPU] = {"aggprof.loop_cpu", "nanoseconds", MERGE_SUM},
    [GAUGE_PROGRAMS_CPU] = {"aggprof.programs_cpu", "nanoseconds", MERGE_SUM},
    [GAUGE_MEMORY] = {"aggprof.memory", "bytes", MERGE_PEAK},
    [GAUGE_INDEX_FAILURES] = {"aggprof.index_failures", "events", MERGE_SUM},
    [GAUGE_CACHE_FAILURES] = {"aggprof.cache_failures", "events", MERGE_SUM},
    [GAUGE_EXIT_STATUS] = {"aggprof.exit_status", "", MERGE_PEAK},
};

static int gauge_compare(const void *a, const void *b)
{
    const struct gauge *left = a, *right = b;
    int order = COMPARE(left->name, right->name);

    if (!order)
        order = COMPARE(left->unit, right->unit);
    if (!order)
        order = COMPARE(left->merge, right->merge);
    return order ? order : COMPARE(left->task, right->task);
}

static uint64_t values_merge(enum merge merge, uint64_t earlier, uint64_t later)
{
    switch (merge) {
    case MERGE_SUM:
        return earlier + later;
    case MERGE_PEAK:
        return MAX(earlier, later);
    case MERGE_LAST:
        return later;
    default:
        return earlier;
    }
}

void gauges_tidy(GArray *gauges)
{
    struct gauge *all = (struct gauge *)gauges->data;
    guint kept = 0;

    g_array_sort(gauges, gauge_compare); /* which is stable */
    for (guint i = 0; i < gauges->len; i++) {
        if (kept && !gauge_compare(&all[kept - 1], &all[i]))
            all[kept - 1].value = values_merge(all[i].merge, all[kept - 1].value, all[i].value);
        else
            all[kept++] = all[i];
    }
    g_array_set_size(gauges, kept);
}

void gauges_set_own(GArray *gauges, struct dictionary *dictionary, enum own_gauge which,
                    uint64_t value)
{
    struct gauge gauge = {.merge = own_gauges[which].merge, .value = value};

    gauge.name = dictionary_add_string(dictionary, own_gauges[which].name);
    gauge.unit = dictionary_add_string(dictionary, own_gauges[which].unit);
    g_array_append_val(gauges, gauge);
    gauges_tidy(gauges);
}

const struct gauge *gauges_find_own(const GArray *gauges, const struct dictionary *dictionary,
                                    enum own_gauge which)
{
    for (guint i = 0; i < gauges->len; i++) {
        const struct gauge *gauge = &g_array_index(gauges, struct gauge, i);

        if (!gauge->task && g_str_equal(string_at(dictionary, gauge->name), own_gauges[which].name))
            return gauge;
    }
    return NULL;
}
