#include "events/lock_names.h"
#include "unit.h"

static const char *const expected[128] = {
    [0] = "semaphore",    [1] = "spinlock",    [3] = "rwlock:R",    [5] = "rwlock:W",
    [2] = "rwsem:R",      [4] = "rwsem:W",     [8] = "rt-mutex",    [10] = "rwlock-rt:R",
    [12] = "rwlock-rt:W", [18] = "pcpu-sem:R", [20] = "pcpu-sem:W", [32] = "mutex",
    [33] = "mutex"};

TEST(no_combination_of_upper_bits_changes_a_type_for_rows_or_for_filters)
{
    for (uint32_t type = 0; type < G_N_ELEMENTS(expected); type++) {
        const char *name = expected[type] ? expected[type] : "unknown";
        uint64_t own = 0, mutexes = 0;

        assert_true(lock_type_members(name, &own, NULL) &&
                    lock_type_members("Mutex", &mutexes, NULL));
        for (uint32_t upper = 0; upper <= 0xffff; upper++) {
            const uint32_t flags = upper << 16 | type;

            if (strcmp(lock_type_name(flags), name) != 0 || !(own & lock_type_bit(flags)) ||
                !(mutexes & lock_type_bit(flags)) == (type == 32 || type == 33))
                fail_msg("flags %#x", flags);
        }
    }
}

TEST(a_type_without_its_mode_means_both_modes_and_no_other_type)
{
    uint64_t members;

    assert_true(lock_type_members("rwlock", &members, NULL));
    assert_int_equal(members, 1 << 3 | 1 << 5);
    assert_true(lock_type_members("rwsem:w", &members, NULL));
    assert_int_equal(members, 1 << 4);
    assert_false(lock_type_members("rw", &members, NULL));
}

RUN_TESTS(T(no_combination_of_upper_bits_changes_a_type_for_rows_or_for_filters),
          T(a_type_without_its_mode_means_both_modes_and_no_other_type))
