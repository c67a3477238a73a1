#include "rewrite.h"
#include "store/summary_file.h"
#include "unit.h"

#include <zlib.h>

TEST(any_summary_reads_back_as_it_was_written)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int i = 0; i < 100; i++) {
        g_autoptr(summary_t) written = random_summary(random, FIRST_MINUTE, i % 5);
        g_autoptr(GBytes) file = summary_file_pack(written, i % 2 ? PACK_QUICKLY : PACK_SMALL);
        g_autoptr(summary_t) read =
            summary_unpack(g_bytes_get_data(file, NULL), g_bytes_get_size(file), NULL);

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
    g_autoptr(GBytes) content = summary_file_pack(written, PACK_QUICKLY);
    g_autoptr(summary_t) read =
        summary_unpack(g_bytes_get_data(content, NULL), g_bytes_get_size(content), NULL);
    assert_non_null(read);
}

static void assert_refused(const void *data, size_t size)
{
    g_autoptr(GError) error = NULL;

    assert_null(summary_unpack(data, size, &error));
    assert_non_null(error);
}

TEST(every_cut_and_every_flipped_bit_is_noticed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(summary_t) summary = random_summary(random, FIRST_MINUTE, 1);
    size_t size;
    g_autofree uint8_t *file =
        g_bytes_unref_to_data(summary_file_pack(summary, PACK_QUICKLY), &size);

    for (size_t length = 0; length < size; length++)
        assert_refused(file, length);
    for (size_t bit = 0; bit < 8 * size; bit++) {
        file[bit / 8] ^= 1 << bit % 8;
        assert_refused(file, size);
        file[bit / 8] ^= 1 << bit % 8;
    }
}

static void byte_change(GByteArray *content, void *random)
{
    if (content->len)
        content->data[g_rand_int_range(random, 0, (int)content->len)] = g_rand_int(random);
}

TEST(content_changed_behind_the_checksum_is_refused_or_safe_to_use)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int accepted = 0;

    for (int i = 0; i < 2000; i++) {
        g_autoptr(summary_t) summary = random_summary(random, FIRST_MINUTE, i % 8 ? 1 : 4);
        g_autoptr(GBytes) file = summary_file_pack(summary, PACK_QUICKLY);
        g_autoptr(GBytes) changed = section_rewrite(file, g_rand_int(random), byte_change, random);
        g_autoptr(summary_t) read =
            summary_unpack(g_bytes_get_data(changed, NULL), g_bytes_get_size(changed), NULL);

        if (read)
            g_free(summary_text(read)); /* follows every index, under the sanitizers */
        accepted += read != NULL;
    }
    assert_in_range(accepted, 100, 1900);
}

static void field_append(GByteArray *content, G_GNUC_UNUSED void *context)
{
    g_byte_array_append(content, (const uint8_t[]){0xf8, 0x06, 1}, 3); /* field 111 is 1 */
}

TEST(a_field_of_a_later_version_in_any_section_is_read_past_and_noticed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    g_autoptr(summary_t) summary = random_summary(random, FIRST_MINUTE, 1);
    g_autoptr(GBytes) bytes = summary_file_pack(summary, PACK_QUICKLY);
    g_autofree char *before = summary_text(summary);

    for (uint32_t section = 0; section < 8; section++) {
        g_autoptr(GBytes) later = section_rewrite(bytes, section, field_append, NULL);
        struct summary_file file = summary_file_of_bytes(later);
        g_autoptr(summary_t) read = summary_file_next(&file, &WANTED_WHOLE, NULL);
        g_autofree char *after = summary_text(read);

        assert_string_equal(before, after);
        assert_false(file.cursor.understood);
    }
}

TEST(a_file_that_claims_to_expand_past_the_limit_is_refused_unread)
{
    uint8_t file[] = {'A', 'G', 'G', 'P', 'R', 'O', 'F', 0, 1, 0, 0, 0, 0, 0, 0, 0,
                      /* a zstd frame header for 2^40 bytes */
                      0x28, 0xb5, 0x2f, 0xfd, 0xc0, 0, 0, 0, 0, 0, 0, 1, 0, 0};
    const uint32_t checksum = crc32(0, file + 16, sizeof(file) - 16);
    g_autoptr(GError) error = NULL;

    memcpy(file + 12, &checksum, sizeof(checksum));
    assert_null(summary_unpack(file, sizeof(file), &error));
    assert_non_null(strstr(error->message, "expand past the limit"));
}

RUN_TESTS(T(any_summary_reads_back_as_it_was_written),
          T(a_long_run_of_empty_windows_is_within_the_readers_memory_budget),
          T(every_cut_and_every_flipped_bit_is_noticed),
          T(content_changed_behind_the_checksum_is_refused_or_safe_to_use),
          T(a_field_of_a_later_version_in_any_section_is_read_past_and_noticed),
          T(a_file_that_claims_to_expand_past_the_limit_is_refused_unread))
