#include "summary/gauges.h"

static const struct gauge_kind own_gauges[OWN_GAUGES] = {
    [GAUGE_LOOP_CPU] = {"aggprof.loop_cpu", UNIT_NANOSECONDS, MERGE_SUM},
    [GAUGE_PROGRAMS_CPU] = {"aggprof.programs_cpu", UNIT_NANOSECONDS, MERGE_SUM},
    [GAUGE_MEMORY] = {"aggprof.memory", UNIT_BYTES, MERGE_PEAK},
    [GAUGE_INDEX_FAILURES] = {"aggprof.index_failures", UNIT_EVENTS, MERGE_SUM},
    [GAUGE_CACHE_FAILURES] = {"aggprof.cache_failures", UNIT_EVENTS, MERGE_SUM},
    [GAUGE_EXIT_STATUS] = {"aggprof.exit_status", "", MERGE_PEAK},
    [GAUGE_PROGRAMS_ESTIMATED] = {"aggprof.programs_estimated", "", MERGE_PEAK},
};

struct gauge gauge_of_kind(struct dictionary *dictionary, const char *prefix,
                           const struct gauge_kind *kind)
{
    g_autofree char *name = g_strconcat(prefix, kind->name, NULL);
    struct gauge gauge = {.name = dictionary_add_string(dictionary, name), .merge = kind->merge};

    gauge.unit = dictionary_add_string(dictionary, kind->unit);
    return gauge;
}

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

uint64_t gauges_merge(enum merge merge, uint64_t earlier, uint64_t later)
{
    switch (merge) {
    case MERGE_SUM:
        return earlier + later;
    case MERGE_PEAK:
        return MAX(earlier, later);
    case MERGE_LEAST:
        return MIN(earlier, later);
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
            all[kept - 1].value = gauges_merge(all[i].merge, all[kept - 1].value, all[i].value);
        else
            all[kept++] = all[i];
    }
    g_array_set_size(gauges, kept);
}

void gauges_set_own(GArray *gauges, struct dictionary *dictionary, enum own_gauge which,
                    uint64_t value)
{
    struct gauge gauge = gauge_of_kind(dictionary, "", &own_gauges[which]);

    gauge.value = value;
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
