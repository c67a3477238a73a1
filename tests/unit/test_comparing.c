#include "base/units.h"
#include "query/comparison.h"
#include "unit.h"

#include <math.h>

#define SAMPLES 3000
#define FUNCTIONS 400

static const struct view_options by_function = {.detail = {{BY_FUNCTION}, 1}};

enum drawing {
    OF_SAMPLES,
    OF_WAITS,
    OF_ESTIMATES /* of short waits, each of which stands for a hundred */
};

/* Function 0 has `share` of the samples, and the rest fall off steeply. Waits vary a thousandfold.
 */
static struct view *view_drawn(GRand *random, double share, enum drawing drawing)
{
    g_autoptr(summary_t) summary = summary_new();
    struct dictionary *dictionary = &summary->dictionary;
    struct window *window = summary_add_window(summary);
    struct profile *profile = window_add_profile(window);
    struct view *view = view_new(&by_function);
    uint32_t keys[FUNCTIONS];

    for (int i = 0; i < FUNCTIONS; i++) {
        g_autofree char *name = g_strdup_printf("f%d", i);
        const struct frame frame = {.function = dictionary_add_string(dictionary, name)};
        const struct stack stack = {0, dictionary_add(dictionary, FRAMES, &frame)};

        keys[i] = dictionary_add(
            dictionary, KEYS, &(struct key){.stack = dictionary_add(dictionary, STACKS, &stack)});
    }
    window->duration = MINUTE;
    profile->kind = drawing == OF_SAMPLES ? KIND_SAMPLES : KIND_WAITS;
    profile->heaviest = drawing == OF_ESTIMATES ? MILLISECOND : 0;
    profile_set_unit(profile, dictionary, UNIT_NANOSECONDS);
    for (int i = 0; i < SAMPLES; i++) {
        const int function =
            g_rand_double(random) < share ? 0 : (int)pow(FUNCTIONS, g_rand_double(random));
        const uint64_t weight =
            drawing == OF_WAITS ? pow(1000, 1 + g_rand_double(random)) : MILLISECOND;
        const uint64_t count = drawing == OF_ESTIMATES ? 100 : 1;
        const struct summary_row row = {keys[function],
                                        {count, weight, weight / count, weight / count, 0}};

        g_array_append_val(profile->rows, row);
    }
    profile_tidy(profile);
    view_add(view, summary, summary->windows);
    view_finish(view);
    return view;
}

/* Of 100 pairs, how many have a row flagged; with a change, only if it is the right one. */
static int pairs_flagged(double share, enum drawing drawing, enum normalization normalization)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int flagged = 0;

    for (int i = 0; i < 100; i++) {
        g_autoptr(view_t) base = view_drawn(random, 0.1, drawing);
        g_autoptr(view_t) next = view_drawn(random, share, drawing);
        g_autoptr(comparison_t) comparison = comparison_new(base, next, normalization);
        g_autoptr(GArray) rows = comparison_rows(
            comparison, (const struct pair *)comparison->pairs->data, &by_function.detail, false);
        const struct change *first = (const struct change *)rows->data;

        flagged += first->significant &&
                   (share == 0.1 ||
                    g_str_equal(string_at(&comparison->view->dictionary, first->values[0]), "f0"));
    }
    print_message("%d of 100 flagged\n", flagged);
    return flagged;
}

TEST(pairs_from_one_distribution_are_left_alone)
{
    assert_in_range(pairs_flagged(0.1, OF_SAMPLES, NORMALIZE_TIME), 0, 5);
    assert_in_range(pairs_flagged(0.1, OF_SAMPLES, NORMALIZE_SHARE), 0, 5);
    assert_in_range(pairs_flagged(0.1, OF_WAITS, NORMALIZE_TIME), 0, 5);
    assert_in_range(pairs_flagged(0.1, OF_ESTIMATES, NORMALIZE_TIME), 0, 5);
}

TEST(a_rise_from_10_to_15_percent_is_mostly_found_among_400_functions)
{
    assert_in_range(pairs_flagged(0.15, OF_SAMPLES, NORMALIZE_SHARE), 85, 100);
    assert_in_range(pairs_flagged(0.15, OF_SAMPLES, NORMALIZE_TIME), 85, 100);
}

TEST(waits_that_have_tripled_are_found)
{
    assert_in_range(pairs_flagged(0.3, OF_WAITS, NORMALIZE_TIME), 85, 100);
    assert_in_range(pairs_flagged(0.3, OF_ESTIMATES, NORMALIZE_TIME), 85, 100);
}

RUN_TESTS(T(pairs_from_one_distribution_are_left_alone),
          T(a_rise_from_10_to_15_percent_is_mostly_found_among_400_functions),
          T(waits_that_have_tripled_are_found))
