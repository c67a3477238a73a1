#include "base/units.h"
#include "store/summary_file.h"
#include "unit.h"

#include <glib/gstdio.h>
#include <inttypes.h>

static uint32_t random_below(GRand *random, int limit)
{
    return g_rand_int_range(random, 0, limit);
}

static uint32_t random_string(GRand *random, struct dictionary *dictionary, const char *stem,
                              int kinds)
{
    g_autofree char *text = g_strdup_printf("%s%u", stem, random_below(random, kinds));

    return dictionary_add_string(dictionary, text);
}

static uint32_t random_stack(GRand *random, struct dictionary *dictionary)
{
    uint32_t stack = 0;

    for (uint32_t depth = random_below(random, 6); depth > 0; depth--) {
        const struct file file = {random_string(random, dictionary, "/lib/é", 2),
                                  random_string(random, dictionary, "b1d", 2)};
        const struct frame frame = {
            random_string(random, dictionary, "f", 5),
            dictionary_add(dictionary, FILES, &file),
            random_below(random, 3),
            random_below(random, 2) * 0xfffffff0U,
            random_below(random, 2),
            .language = random_below(random, 4) ? 0 : random_string(random, dictionary, "lang", 2)};

        stack = dictionary_add(dictionary, STACKS,
                               &(struct stack){stack, dictionary_add(dictionary, FRAMES, &frame)});
    }
    return stack;
}

static uint32_t random_task(GRand *random, struct dictionary *dictionary)
{
    const struct task task = {random_below(random, 3),
                              random_below(random, 2),
                              random_string(random, dictionary, "p", 3),
                              random_string(random, dictionary, "t", 2),
                              random_string(random, dictionary, "/c", 2),
                              random_string(random, dictionary, "program", 1),
                              random_string(random, dictionary, "parent", 2),
                              random_string(random, dictionary, "space", 1),
                              random_string(random, dictionary, "pod", 1),
                              random_string(random, dictionary, "box", 1)};

    return dictionary_add(dictionary, TASKS, &task);
}

static void random_gauges(GRand *random, struct dictionary *dictionary, GArray *gauges)
{
    for (uint32_t left = random_below(random, 6); left > 0; left--) {
        const struct gauge gauge = {random_string(random, dictionary, "gauge", 2),
                                    dictionary_add_string(dictionary, "bytes"),
                                    random_below(random, MERGES),
                                    random_below(random, 2) ? random_task(random, dictionary) : 0,
                                    (uint64_t)g_rand_int(random) << 8};

        g_array_append_val(gauges, gauge);
    }
    gauges_tidy(gauges);
}

static void random_profile(GRand *random, struct dictionary *dictionary, struct profile *profile,
                           enum kind kind)
{
    const bool waits = kind == KIND_WAITS;

    profile->name = profile->event = dictionary_add_string(dictionary, waits ? "lock" : "cpu");
    profile->filter = dictionary_add_string(dictionary, waits ? "weight > 1us" : "");
    profile->kind = kind;
    profile_set_unit(profile, dictionary, UNIT_NANOSECONDS);
    profile->period = waits ? 0 : 1000;
    profile->filtered = random_below(random, 9);
    causes_add(profile->degraded, random_string(random, dictionary, "less", 2),
               random_below(random, 9));
    causes_add(profile->lost, random_string(random, dictionary, "gone", 2),
               random_below(random, 9));
    for (uint32_t rows = random_below(random, 20); rows > 0; rows--) {
        struct key key = {random_task(random, dictionary), random_stack(random, dictionary), 0,
                          random_below(random, 2), !random_below(random, 9)};
        struct amount amount = {.count = 1 + random_below(random, 9)};

        amount.total = amount.count * 1000 - random_below(random, 2);
        if (waits) {
            const struct wait wait = {random_string(random, dictionary, "type", 2),
                                      random_string(random, dictionary, "l", 2),
                                      random_string(random, dictionary, "f", 5),
                                      random_string(random, dictionary, "p", 3),
                                      random_string(random, dictionary, "s", 2),
                                      random_below(random, 2)};

            key.wait = dictionary_add(dictionary, WAITS, &wait);
            amount.min = 1 + random_below(random, 99);
            amount.max = (uint64_t)g_rand_int(random) << 8;
            amount.open = random_below(random, 2);
        }
        const struct summary_row entry = {dictionary_add(dictionary, KEYS, &key), amount};
        g_array_append_val(profile->rows, entry);
    }
    profile_tidy(profile);
}

struct summary *random_summary(GRand *random, int64_t minute, int windows)
{
    struct summary *summary = summary_new();

    for (int i = 0; i < windows; i++) {
        struct window *window = summary_add_window(summary);
        const bool odd = !random_below(random, 25);

        window->id = (struct window_id){{1, 2, 3}, 7, minute + i};
        window->start = (minute + i) * MINUTE;
        window->end = window->start + MINUTE;
        window->duration = MINUTE - random_below(random, 99);
        window->host = random_string(random, &summary->dictionary, "host", odd ? 2 : 1);
        window->machine = random_string(random, &summary->dictionary, "machine", odd ? 2 : 1);
        window->scope = random_string(random, &summary->dictionary, "scope", odd ? 2 : 1);
        window->cpus = 1 + random_below(random, odd ? 256 : 1);
        window->command = odd && random_below(random, 2);
        random_gauges(random, &summary->dictionary, window->gauges);
        random_profile(random, &summary->dictionary, window_add_profile(window), KIND_SAMPLES);
        if (!odd || random_below(random, 2))

            random_profile(random, &summary->dictionary, window_add_profile(window), KIND_WAITS);
    }
    return summary;
}

static void item_append(GString *text, const struct dictionary *dictionary, enum part part,
                        uint32_t index)
{
    if (part == STRINGS) {
        g_string_append_printf(text, "'%s' ", string_at(dictionary, index));
    } else if (part == NUMBER || !index) {
        g_string_append_printf(text, "%u ", index);
    } else {
        g_string_append(text, "( ");
        for (uint32_t i = 0; i < dictionary->tables[part].width; i++)
            item_append(text, dictionary, dictionary_column(part, i),
                        table_at(&dictionary->tables[part], index)[i]);
        g_string_append(text, ") ");
    }
}

static void causes_append(GString *text, const struct dictionary *dictionary, const GArray *causes)
{
    for (guint i = 0; i < causes->len; i++)
        g_string_append_printf(text, "%s=%" PRIu64 " ",
                               string_at(dictionary, g_array_index(causes, struct cause, i).name),
                               g_array_index(causes, struct cause, i).count);
}

static void profile_lines(GPtrArray *lines, const struct dictionary *dictionary, const char *window,
                          const struct profile *profile)
{
    GString *head = g_string_new(window);

    item_append(head, dictionary, STRINGS, profile->name);
    item_append(head, dictionary, STRINGS, profile->event);
    item_append(head, dictionary, STRINGS, profile->filter);
    item_append(head, dictionary, STRINGS, profile->unit);
    g_string_append_printf(head, "%d %d %" PRIu64 " %" PRIu64 " ", profile->kind, profile->timed,
                           profile->period, profile->filtered);
    causes_append(head, dictionary, profile->degraded);
    causes_append(head, dictionary, profile->lost);
    for (guint i = 0; i < profile->rows->len; i++) {
        const struct summary_row *row = &g_array_index(profile->rows, struct summary_row, i);
        GString *line = g_string_new(head->str);

        item_append(line, dictionary, KEYS, row->key);
        g_string_append_printf(line, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64,
                               row->amount.count, row->amount.total, row->amount.min,
                               row->amount.max, row->amount.open);
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    }
    g_ptr_array_add(lines, g_string_free(head, FALSE));
}

static char *gauge_line(const struct dictionary *dictionary, const char *window,
                        const struct gauge *gauge)
{
    GString *line = g_string_new(window);

    item_append(line, dictionary, STRINGS, gauge->name);
    item_append(line, dictionary, STRINGS, gauge->unit);
    item_append(line, dictionary, TASKS, gauge->task);
    g_string_append_printf(line, "%u %" PRIu64, gauge->merge, gauge->value);
    return g_string_free(line, FALSE);
}

static int line_compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *summary_text(const struct summary *summary)
{
    const struct dictionary *dictionary = &summary->dictionary;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < summary->windows->len; i++) {
        const struct window *window = summary->windows->pdata[i];
        g_autofree char *id = g_base64_encode((const guchar *)&window->id, sizeof(window->id));
        g_autofree char *head = g_strdup_printf(
            "%s %" PRId64 " %" PRId64 " %" PRId64 " %s %s %s %u %d ", id, window->start,
            window->end, window->duration, string_at(dictionary, window->host),
            string_at(dictionary, window->machine), string_at(dictionary, window->scope),
            window->cpus, window->command);

        for (guint j = 0; j < window->gauges->len; j++)
            g_ptr_array_add(lines, gauge_line(dictionary, head,
                                              &g_array_index(window->gauges, struct gauge, j)));
        for (guint j = 0; j < window->profiles->len; j++)
            profile_lines(lines, dictionary, head, window->profiles->pdata[j]);
    }
    g_ptr_array_sort(lines, line_compare);
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("\n", (char **)lines->pdata);
}

struct summary *summary_unpack(const void *data, size_t size, GError **error)
{
    g_autoptr(GBytes) exact = g_bytes_new(data, size); /* so that reading past it is caught */
    struct summary_file file = summary_file_of_bytes(exact);
    struct summary *summary = summary_file_next(&file, &WANTED_WHOLE, error);

    assert_true(!summary || file.cursor.ended);
    return summary;
}

char *directory_new(void)
{
    return g_dir_make_tmp("aggprof-unit-XXXXXX", NULL);
}

void directory_remove(char *path)
{
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);

    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *file = g_build_filename(path, name, NULL);

        g_unlink(file);
    }
    assert_int_equal(g_rmdir(path), 0);
    g_free(path);
}
