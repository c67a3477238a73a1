#include "report/report.h"
#include "summary/merge.h"
#include "unit.h"

#define PARTS 4

static char *query(struct summary *const *summaries, int count, const char *by)
{
    struct report report = {0};
    char *text;
    size_t size;

    grouping_parse(&report.by, by, NULL);
    g_autoptr(view_t) view = view_new(&(struct view_options){.detail = report.by, .event = "cpu"});
    for (int i = 0; i < count; i++)
        view_add(view, summaries[i], summaries[i]->windows);
    report.view = view;
    report.out = open_memstream(&text, &size);
    json_format.print(&report);
    fclose(report.out);
    return text;
}

TEST(merging_keeps_every_window_and_changes_no_answer)
{
    static const char *const groupings[] = {"function,process", "stack,pid,truncated",
                                            "time,host,cgroup", "file"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 40; round++) {
        g_autoptr(summary_t) merged = summary_new();
        struct summary *parts[PARTS];

        for (int i = 0; i < PARTS; i++) {
            parts[i] = random_summary(random, FIRST_MINUTE + 2 * i, 2);
            summary_merge(merged, parts[i], NULL);
        }
        g_autofree char *whole = summary_text(merged);
        size_t length = 0;
        for (int i = 0; i < PARTS; i++) {
            g_autofree char *text = summary_text(parts[i]);
            g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

            for (char **line = lines; *line; line++)
                assert_non_null(strstr(whole, *line));
            length += strlen(text) + 1;
        }
        assert_int_equal(strlen(whole) + 1, length);

        g_autofree char *apart = query(parts, PARTS, groupings[round % G_N_ELEMENTS(groupings)]);
        g_autofree char *together = query(&merged, 1, groupings[round % G_N_ELEMENTS(groupings)]);
        assert_string_equal(apart, together);
        for (int i = 0; i < PARTS; i++)
            summary_free(parts[i]);
    }
}

/* The plain way: look at every row of every window. */
static struct result_row function_by_hand(const struct summary *summary, const char *function)
{
    const struct dictionary *dictionary = &summary->dictionary;
    struct result_row sum = {0};

    for (guint i = 0; i < summary->windows->len; i++) {
        const struct profile *cpu =
            ((struct window *)summary->windows->pdata[i])->profiles->pdata[0];

        for (guint j = 0; j < cpu->rows->len; j++) {
            const struct summary_row *row = &g_array_index(cpu->rows, struct summary_row, j);
            const uint32_t leaf = key_at(dictionary, row->key)->stack;
            uint32_t at = leaf;

            while (at &&
                   !g_str_equal(string_at(dictionary, leaf_of(dictionary, at)->function), function))
                at = stack_at(dictionary, at)->callers;
            sum.inclusive += at ? row->amount.total : 0;
            sum.amount.total += at && at == leaf ? row->amount.total : 0;
            sum.amount.count += at && at == leaf ? row->amount.count : 0;
        }
    }
    return sum;
}

TEST(self_and_inclusive_totals_match_a_plain_count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    const struct grouping by = {{BY_FUNCTION}, 1};

    for (int round = 0; round < 40; round++) {
        g_autoptr(summary_t) summary = random_summary(random, FIRST_MINUTE, 6);
        g_autoptr(view_t) view = view_new(&(struct view_options){.detail = by, .event = "cpu"});

        view_add(view, summary, summary->windows);
        view_add(view, summary, summary->windows); /* repeated windows count once */
        const struct view_profile *cpu = view->profiles->pdata[0];
        g_autoptr(GArray) rows = group_rows(view, cpu, &by, ORDER_TOTAL);
        uint64_t total = 0;
        for (guint i = 0; i < rows->len; i++) {
            const struct result_row *row = &g_array_index(rows, struct result_row, i);
            const struct result_row expected =
                function_by_hand(summary, string_at(&view->dictionary, row->values[0]));

            total += row->amount.total;
            assert_true(!i || row->amount.total <= row[-1].amount.total);
            if (!row->values[0])
                continue; /* the rows with no stack */
            assert_int_equal(row->amount.count, expected.amount.count);
            assert_int_equal(row->amount.total, expected.amount.total);
            assert_int_equal(row->inclusive, expected.inclusive);
        }
        assert_int_equal(total, cpu->total_all);
    }
}

RUN_TESTS(T(merging_keeps_every_window_and_changes_no_answer),
          T(self_and_inclusive_totals_match_a_plain_count))
