#include "report/report.h"
#include "store/reader.h"
#include "store/store.h"
#include "unit.h"

#define WINDOWS 24

struct asking {
    struct view *view;
    struct store *store; /* if set, it is compacted after this many files have been read */
    int files;
    uint64_t most_items;
};

static void compact(struct store *store, uint64_t most_items)
{
    assert_true(store_compact(store, &(struct compaction){INT64_MAX, most_items, NULL}, 0, NULL));
}

static void asking_visit(void *context, struct summary *summary, const GPtrArray *windows)
{
    struct asking *asking = context;

    view_add(asking->view, summary, windows);
    if (asking->store && !--asking->files)
        compact(asking->store, asking->most_items);
}

/* A random query, which the same seed makes again. */
static char *ask(char *directory, guint32 seed, struct asking asking)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(reader_t) reader = reader_open((char *[]){directory, NULL}, NULL);
    const int64_t start = (FIRST_MINUTE + g_rand_int_range(random, 0, 60)) * MINUTE;
    const struct span range = {start, start + g_rand_int_range(random, 30, 180) * MINUTE};
    struct selection selection = {0};
    struct report report = {.order = g_rand_int_range(random, ORDER_TOTAL, ORDER_INCLUSIVE)};
    char *text;
    size_t size;

    for (int keys = g_rand_int_range(random, 1, 4); keys > 0; keys--)
        grouping_add(&report.by, g_rand_int_range(random, 0, FIELDS));
    if (!g_rand_int_range(random, 0, 3))
        selection_add(&selection, g_rand_boolean(random) ? SELECT_GREP : SELECT_PROCESS, "[fp]1",
                      NULL);
    g_autoptr(view_t) view = view_new(&(struct view_options){
        report.by, &selection, NULL, g_rand_int_range(random, 0, 3) * 20 * MINUTE, false});

    asking.view = view;
    reader_visit(reader, range, BY_MIDPOINT,
                 (struct visitor){asking_visit, NULL, &asking, view_needs_stacks(view)});
    assert_int_equal(reader_skipped(reader)->len, 0);
    report.view = view;
    report.out = open_memstream(&text, &size);
    json_format.print(&report);
    fclose(report.out);
    selection_clear(&selection);
    return text;
}

TEST(any_query_has_the_same_answer_before_during_and_after_compaction)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 12; round++) {
        char *directory = directory_new();
        g_autoptr(store_t) store = store_open(&(struct store_options){directory, GIB, DAY}, NULL);
        const uint64_t most_items = round % 2 ? COMPACTION_ITEMS : 1500;
        char *before[8];

        for (int i = 0; i < WINDOWS; i++) {
            g_autoptr(summary_t) summary = random_summary(random, FIRST_MINUTE + 5 * i, 1);

            ((struct window *)summary->windows->pdata[0])->id.capture = i % 2;
            assert_true(store_write(store, summary, NULL));
        }
        for (guint32 i = 0; i < G_N_ELEMENTS(before); i++)
            before[i] = ask(directory, 100 * round + i, (struct asking){0});
        for (guint32 i = 0; i < G_N_ELEMENTS(before); i++) {
            g_autofree char *again =
                ask(directory, 100 * round + i,
                    (struct asking){NULL, i ? NULL : store, g_rand_int_range(random, 1, 6),
                                    most_items});

            assert_string_equal(again, before[i]);
            g_free(before[i]);
        }
        const guint files = store_listing(store)->files.length;

        assert_true(round % 2 ? files == 2 : files > 2 && files < WINDOWS / 2);
        directory_remove(directory);
    }
}

RUN_TESTS(T(any_query_has_the_same_answer_before_during_and_after_compaction))
