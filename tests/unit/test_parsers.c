#include "base/times.h"
#include "base/units.h"
#include "host/host.h"
#include "unit.h"

#include <inttypes.h>

struct spelling {
    const char *text;
    int64_t value; /* -1 if it is refused */
};

static void assert_spellings(bool (*parse)(const char *, int64_t *, GError **),
                             const struct spelling *each)
{
    for (; each->text; each++) {
        g_autoptr(GError) error = NULL;
        int64_t value;

        if (!parse(each->text, &value, &error))
            value = -1;
        if (value != each->value || (value < 0) != (error != NULL))
            fail_msg("'%s' gave %" PRId64 ", not %" PRId64, each->text, value, each->value);
    }
}

TEST(durations_are_read_as_people_type_them)
{
    assert_spellings(duration_parse, (struct spelling[]){{"500ms", 500000000},
                                                         {"30", 30000000000},
                                                         {"0.1s", 100000000},
                                                         {".5", 500000000},
                                                         {"1h30m", 90 * MINUTE},
                                                         {" 1 H 30 Min\r\n", 90 * MINUTE},
                                                         {"1.5 hours", 90 * MINUTE},
                                                         {"7d", 168 * HOUR},
                                                         {"2w", 14 * DAY},
                                                         {"1h30", -1},
                                                         {"1,5h", -1},
                                                         {"", -1},
                                                         {"-5s", -1},
                                                         {"5.", -1},
                                                         {"1e3", -1},
                                                         {"s", -1},
                                                         {"99999999999999999999999d", -1},
                                                         {0}});
}

TEST(sizes_are_read_as_people_type_them)
{
    assert_spellings(size_parse, (struct spelling[]){{"500M", 524288000},
                                                     {"500mb", 524288000},
                                                     {"1.5GiB", 1610612736},
                                                     {" 2 k ", 2048},
                                                     {"123", 123},
                                                     {"1,000", -1},
                                                     {"1G1M", -1},
                                                     {"M", -1},
                                                     {"9999999999T", -1},
                                                     {0}});
}

TEST(any_duration_written_in_parts_reads_back_exactly)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int i = 0; i < 2000; i++) {
        const int ms = g_rand_int_range(random, 0, INT32_MAX);
        const char *gap = g_rand_boolean(random) ? " " : "";
        g_autofree char *text =
            g_strdup_printf("%dD%s%d%sh%dm%s%d.%03d%sS", ms / 86400000, gap, ms / 3600000 % 24, gap,
                            ms / 60000 % 60, gap, ms / 1000 % 60, ms % 1000, gap);

        assert_spellings(duration_parse, (struct spelling[]){{text, ms * INT64_C(1000000)}, {0}});
    }
}

/* 12:00 in Berlin on 29 March 2026, the day on which its clocks went forward. */
#define NOW (INT64_C(1774778400) * SECOND)

static bool time_in_berlin(const char *text, int64_t *out, GError **error)
{
    g_setenv("TZ", "Europe/Berlin", TRUE);
    return time_parse(text, NOW, out, error);
}

TEST(times_are_read_in_every_spelling)
{
    assert_spellings(time_in_berlin,
                     (struct spelling[]){{"now", NOW},
                                         {"10m", NOW - 10 * MINUTE},
                                         {"-10m", NOW - 10 * MINUTE},
                                         {"2h ago", NOW - 2 * HOUR},
                                         {"2 Hours Ago", NOW - 2 * HOUR},
                                         {"today", NOW - 11 * HOUR},
                                         {"Yesterday", NOW - 35 * HOUR},
                                         {"yesterday  14:00", NOW - 21 * HOUR},
                                         {"11:30", NOW - 30 * MINUTE},
                                         {"14:00", NOW - 21 * HOUR},
                                         {"2pm", NOW - 21 * HOUR},
                                         {"9:00 AM", NOW - 3 * HOUR},
                                         {"2026-03-29", NOW - 11 * HOUR},
                                         {"2026/3/29 12:00", NOW},
                                         {"2026-03-29 12:00:05", NOW + 5 * SECOND},
                                         {"2026-03-29T10:00:00.250Z", NOW + 250 * MILLISECOND},
                                         {"2026-03-29T15:30+0530", NOW},
                                         {"2026-03-29 05:00:00 -05:00", NOW},
                                         {"20260329T100000Z", NOW},
                                         {"2026-03-29 10:00 UTC", NOW},
                                         {"@1774778400", NOW},
                                         {"@1774778400.5", NOW + 500 * MILLISECOND},
                                         {"03/04/2026", -1},
                                         {"1774778400", -1},
                                         {"14", -1},
                                         {"25:00", -1},
                                         {"12:61", -1},
                                         {"2026-02-30", -1},
                                         {"9999-01-01", -1},
                                         {"", -1},
                                         {"@", -1},
                                         {"@99999999999999999999", -1},
                                         {"soon", -1},
                                         {"\xff", -1},
                                         {0}});
}

TEST(any_time_that_libc_writes_reads_back)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);

    g_setenv("TZ", "Europe/Berlin", TRUE);
    tzset();
    for (int i = 0; i < 300; i++) {
        const time_t when = g_rand_int_range(random, 86400, INT32_MAX);
        g_autofree char *iso = time_iso(when * SECOND);
        char local[64];

        strftime(local, sizeof(local), "%F %T %z", localtime(&when));
        assert_spellings(time_in_berlin,
                         (struct spelling[]){{local, when * SECOND}, {iso, when * SECOND}, {0}});
    }
}

TEST(any_text_is_either_read_or_refused_with_a_reason)
{
    static const char *const pieces[] = {"1",     "12", "2026", "-",    ":",          ".",   " ",
                                         "T",     "z",  "+",    "m",    "h",          "ago", "@",
                                         "today", "pm", "/",    "\xc3", "99999999999"};
    bool (*const parsers[])(const char *, int64_t *, GError **) = {time_in_berlin, duration_parse,
                                                                   size_parse};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);

    for (int i = 0; i < 3000; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GError) error = NULL;
        int64_t value;

        for (int n = g_rand_int_range(random, 0, 9); n > 0; n--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        const bool read = parsers[i % G_N_ELEMENTS(parsers)](text->str, &value, &error);
        assert_true(read == (error == NULL));
    }
}

TEST(only_releases_known_to_be_fixed_may_have_user_memory_read)
{
    static const struct {
        struct utsname kernel;
        bool safe;
    } cases[] = {
        {{.release = "6.1.35"}, false},
        {{.release = "6.1.36"}, true},
        {{.release = "6.1.112-124.190.amzn2023.x86_64"}, true},
        {{.release = "6.2.16"}, false},
        {{.release = "6.2.0-39-generic", .version = "#40~22.04.1-Ubuntu SMP"}, false},
        {{.release = "6.3.9-arch1-1"}, false},
        {{.release = "6.3.10"}, true},
        {{.release = "6.4.0-rc7"}, false},
        {{.release = "6.4"}, true},
        {{.release = "7.0.0-rc1"}, true},
        {{.release = "5.19.17"}, false},
        {{.release = "6.1.0-50-amd64", .version = "#1 SMP"}, false},
        {{.release = "6.1.0-9-amd64", .version = "#1 SMP Debian 6.1.27-1 (2023-05-08)"}, false},
        {{.release = "6.1.0-10-amd64", .version = "#1 SMP Debian 6.1.38-1 (2023-07-14)"}, true},
        {{.release = "6.1.0-1-amd64", .version = "#1 SMP Debian 6.5.3-1"}, false},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (host_user_memory_is_safe(&cases[i].kernel, NULL) != cases[i].safe)
            fail_msg("%s %s", cases[i].kernel.release, cases[i].kernel.version);
}

RUN_TESTS(T(durations_are_read_as_people_type_them), T(sizes_are_read_as_people_type_them),
          T(any_duration_written_in_parts_reads_back_exactly), T(times_are_read_in_every_spelling),
          T(any_time_that_libc_writes_reads_back),
          T(any_text_is_either_read_or_refused_with_a_reason),
          T(only_releases_known_to_be_fixed_may_have_user_memory_read))
