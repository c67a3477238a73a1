#include "base/spelling.h"
#include "base/error.h"

#include <stdint.h>

#define LONGEST_WORD 128

/* Each letter that is added, left out, changed or swapped with its neighbour counts as one. */
static size_t edit_distance(const char *a, const char *b)
{
    const size_t rows = strnlen(a, LONGEST_WORD), columns = strnlen(b, LONGEST_WORD);
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            const int shift = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            const int change =
                cost[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));
            const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];

            cost[i][j] = MIN(MIN(shift, change), swapped ? cost[i - 2][j - 2] + 1 : change);
        }
    }
    return cost[rows][columns];
}

char *spelling_advice(const char *word, const GPtrArray *names, const char *otherwise)
{
    size_t best = MIN(strlen(word) / 2, 3) + 1;
    const char *nearest = NULL;

    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        const size_t distance =
            strlen(word) > 3 && g_str_has_prefix(name, word) ? 1 : edit_distance(word, name);

        if (distance < best) {
            best = distance;
            nearest = name;
        }
    }
    if (nearest)
        return g_strdup_printf("did you mean %s?", nearest);
    if (otherwise)
        return g_strdup(otherwise);

    GString *list = g_string_new("use one of");
    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(list, "%s %s", i ? "," : "", (const char *)names->pdata[i]);
    return g_string_free(list, FALSE);
}

int spelling_find(const char *word, const char *what, const void *table, size_t entry_size,
                  size_t entries, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autofree char *typed = g_strstrip(g_strdup(word));

    for (size_t i = 0; i < entries; i++) {
        const char *name = *(const char *const *)((const char *)table + i * entry_size);

        if (!g_ascii_strcasecmp(name, typed))
            return (int)i;
        g_ptr_array_add(names, (void *)name);
    }
    g_autofree char *advice = spelling_advice(typed, names, NULL);
    (void)fail_usage(error, "unknown %s '%s'; %s", what, typed, advice);
    return -1;
}
