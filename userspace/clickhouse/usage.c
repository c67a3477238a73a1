#include "clickhouse/usage.h"

#include "clickhouse/keys.h"
#include "clickhouse/schema.h"

/* To find peaks, the server holds each group in each window. So it gets about so many at once. */
#define WINDOWS_AT_ONCE 20000

/* One row for each group in each window. A peak is as overlaps_add in query/usage.c finds it. */
static char *overlaps_source(const struct grouping *by, const char *condition)
{
    g_autofree char *keys = keys_list(by);
    g_autoptr(GString) inner = g_string_new(NULL), outer = g_string_new(NULL);

    for (enum usage_figure i = 0; i < USAGE_FIGURES; i++) {
        const char *name = usage_gauges[i].name;

        if (i < USAGE_SUMS)
            g_string_append_printf(inner, ", sum(%s)", name);
        else
            g_string_append_printf(
                inner,
                ", greatest(max(%1$s), toUInt64(arrayReduce('max', arrayCumSum(tupleElement(sumMap("
                "[2 * began + 1, 2 * gone], [toInt64(%1$s * lived), -toInt64(%1$s * lived)]), "
                "2)))))",
                name);
        g_string_append_printf(inner, " AS all_%s", name);
    }
    for (enum field_id field = 0; field < FIELDS; field++) {
        if (grouping_has(by, field) || !grouping_has_source(by, field))
            continue;
        g_string_append_printf(inner, ", any(%1$s) AS any_%1$s", schema_column(field));
        g_string_append_printf(outer, ", any_%1$s AS %1$s", schema_column(field));
    }
    for (enum usage_figure i = 0; i < USAGE_FIGURES; i++)
        g_string_append_printf(outer, ", all_%1$s AS %1$s", usage_gauges[i].name);
    return g_strdup_printf("(SELECT copy%s%s FROM (WITH if(ended = 0, 4294967295, ended) AS gone, "
                           "began < gone AS lived SELECT copy%s%s FROM $usage WHERE %s "
                           "GROUP BY copy%s))",
                           keys, outer->str, keys, inner->str, condition, keys);
}

static void groups_fetch(const struct conditions *conditions, struct sums *sums, bool totals)
{
    const struct view *view = conditions->view;
    const struct grouping by = totals ? (struct grouping){0} : view->usage->by;
    const bool overlaps =
        totals ? !usage_takes_rollups(view->usage) : usage_adds_peaks(view->usage);
    struct dictionary *dictionary = &sums->summary->dictionary;
    g_autoptr(select_t) select = select_new(conditions->connection, dictionary, NULL, 0);
    const struct span all = {conditions->midpoints.start / HOUR * HOUR, conditions->midpoints.end};
    const int64_t hours = (all.end - all.start) / HOUR + 1;
    const int64_t piece =
        HOUR *
        (overlaps ? MAX(hours / (int64_t)(conditions->count / WINDOWS_AT_ONCE + 1), 1) : hours);

    for (enum usage_figure i = 0; i < USAGE_FIGURES; i++)
        select_add(select, COLUMN_NUMBER, i < USAGE_SUMS ? "sum(%s)" : "max(%s)",
                   usage_gauges[i].name);
    const guint count = select_add(select, COLUMN_NUMBER, "count()");
    struct key_columns keys = keys_add_place(select, view, conditions->time);

    keys_add_fields(&keys, select, &by, NULL);
    for (int64_t at = all.start; at < all.end; at += piece) {
        g_autofree char *some = schema_hours((struct span){at, at + piece});
        g_autofree char *condition = g_strconcat(some, " AND ", conditions->usage->str, NULL);
        g_autofree char *source = overlaps ? overlaps_source(&by, condition)
                                           : g_strconcat("$usage WHERE ", condition, NULL);

        for (select_run(select, "%s", source); select_next(select);) {
            struct usage_sum sum = {keys_read_place(&keys, select, view), totals,
                                    .task = keys_read(&keys, select, dictionary).task};

            for (enum usage_figure i = 0; i < USAGE_FIGURES; i++)
                sum.figures[i] = select_value(select, i);
            if (select_value(select, count))
                g_array_append_val(sums->usage, sum);
        }
    }
}

void usage_fetch(const struct conditions *conditions, struct sums *sums)
{
    if (!conditions->view->usage || !sums->any_usage)
        return;
    groups_fetch(conditions, sums, false);
    groups_fetch(conditions, sums, true);
}
