#include "base/units.h"
#include "filter.h"
#include "summary/context.h"
#include "summary/snapshot.h"
#include "unit.h"

TEST(time_without_a_counter_is_turned_into_samples_at_the_rate_that_was_seen)
{
    struct snapshot snapshot = {
        .side = {.before = {{.running = SECOND, .multiplexed = SECOND}},
                 .after = {{.running = 3 * SECOND, .multiplexed = 7 * SECOND},
                           {.running = SECOND},
                           {.multiplexed = SECOND}}}};

    assert_int_equal(snapshot_multiplexed(&snapshot, 0, 100), 300);
    assert_int_equal(snapshot_multiplexed(&snapshot, 1, 100), 0);
    assert_int_equal(snapshot_multiplexed(&snapshot, 2, 0), 1);
}

TEST(each_of_perfs_markers_starts_its_context_and_any_other_an_unknown_one)
{
    static const struct {
        int64_t marker;
        const char *name;
    } cases[] = {{-32, "hypervisor"}, {-128, "kernel"},        {-512, "user"},
                 {-2048, "guest"},    {-2176, "guest-kernel"}, {-2560, "guest-user"},
                 {-640, "unknown"},   {-4095, "unknown"}};
    uint64_t bits = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_string_equal(context_name(context_of_marker(cases[i].marker)), cases[i].name);
        assert_false(bits & CONTEXT_BIT(cases[i].marker));
        bits |= CONTEXT_BIT(cases[i].marker);
    }
}

RUN_TESTS(T(time_without_a_counter_is_turned_into_samples_at_the_rate_that_was_seen),
          T(each_of_perfs_markers_starts_its_context_and_any_other_an_unknown_one))
