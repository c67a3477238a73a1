#include "store/codec.h"
#include "store/envelope.h"
#include "unit.h"

#include <zlib.h>

TEST(any_summary_reads_back_as_it_was_written)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int i = 0; i < 100; i++) {
        g_autoptr(summary_t) written = random_summary(random, FIRST_MINUTE, i % 5);
        g_autoptr(GBytes) file = envelope_pack(written, PACK_QUICKLY, NULL);
        g_autoptr(summary_t) read =
            envelope_unpack(g_bytes_get_data(file, NULL), g_bytes_get_size(file), NULL);

        assert_non_null(read);
        g_autofree char *before = summary_text(written);
        g_autofree char *after = summary_text(read);
        assert_string_equal(before, after);
    }
}

TEST(a_long_run_of_empty_windows_is_within_the_readers_memory_budget)
{
    g_autoptr(summary_t) written = summary_new();

    for (int i = 0; i < 3000; i++) {
        struct window *window = summary_add_window(written);

        window->start = window->end = FIRST_MINUTE * MINUTE;
        for (int j = 0; j < 16; j++) {
            struct profile *profile = window_add_profile(window);

            profile->name = profile->event = dictionary_add_string(&written->dictionary, "lock");
            for (char cause[] = "a"; *cause < 'j'; ++*cause)
                causes_add(profile->lost, dictionary_add_string(&written->dictionary, cause), 0);
        }
    }
    g_autoptr(GBytes) content = summary_encode(written);
    g_autoptr(summary_t) read =
        summary_decode(g_bytes_get_data(content, NULL), g_bytes_get_size(content), NULL);
    assert_non_null(read);
}

static void assert_refused(const void *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autofree void *exact = g_memdup2(data, size); /* so that reading past it is caught */

    assert_null(envelope_unpack(exact, size, &error));
    assert_non_null(error);
}

TEST(every_cut_and_every_flipped_bit_is_noticed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(summary_t) summary = random_summary(random, FIRST_MINUTE, 1);
    size_t size;
    g_autofree uint8_t *file =
        g_bytes_unref_to_data(envelope_pack(summary, PACK_QUICKLY, NULL), &size);

    for (size_t length = 0; length < size; length++)
        assert_refused(file, length);
    for (size_t bit = 0; bit < 8 * size; bit++) {
        file[bit / 8] ^= 1 << bit % 8;
        assert_refused(file, size);
        file[bit / 8] ^= 1 << bit % 8;
    }
}

TEST(content_changed_behind_the_checksum_is_refused_or_safe_to_use)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int accepted = 0;

    for (int i = 0; i < 2000; i++) {
        g_autoptr(summary_t) summary = random_summary(random, FIRST_MINUTE, 1);
        size_t size;
        g_autofree uint8_t *content = g_bytes_unref_to_data(summary_encode(summary), &size);

        content[g_rand_int_range(random, 0, (int)size)] = g_rand_int(random);
        g_autoptr(summary_t) read = summary_decode(content, size, NULL);
        if (read)
            g_free(summary_text(read)); /* follows every index, under the sanitizers */
        accepted += read != NULL;
    }
    assert_in_range(accepted, 1, 1900);
}

TEST(a_file_that_claims_to_expand_past_the_limit_is_refused_unread)
{
    uint8_t file[] = {'A', 'G', 'G', 'P', 'R', 'O', 'F', 0, 1, 0, 0, 0, 0, 0, 0, 0,
                      /* a zstd frame header for 2^40 bytes */
                      0x28, 0xb5, 0x2f, 0xfd, 0xc0, 0, 0, 0, 0, 0, 0, 1, 0, 0};
    const uint32_t checksum = crc32(0, file + 16, sizeof(file) - 16);
    g_autoptr(GError) error = NULL;

    memcpy(file + 12, &checksum, sizeof(checksum));
    assert_null(envelope_unpack(file, sizeof(file), &error));
    assert_non_null(strstr(error->message, "expand past the limit"));
}

RUN_TESTS(T(any_summary_reads_back_as_it_was_written),
          T(a_long_run_of_empty_windows_is_within_the_readers_memory_budget),
          T(every_cut_and_every_flipped_bit_is_noticed),
          T(content_changed_behind_the_checksum_is_refused_or_safe_to_use),
          T(a_file_that_claims_to_expand_past_the_limit_is_refused_unread))
