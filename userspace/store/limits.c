#include "store/limits.h"

#include "base/error.h"
#include "base/files.h"
#include "base/units.h"

#include <inttypes.h>

#define GROUP "limits"
#define LARGEST_FILE (4 * KIB)

static bool limit_read(GKeyFile *file, const char *key,
                       bool (*parse)(const char *, int64_t *, GError **), int64_t *out,
                       GError **error)
{
    g_autofree char *text = g_key_file_get_value(file, GROUP, key, error);

    return text && parse(text, out, error);
}

static bool limits_decode(GBytes *bytes, struct store_limits *limits, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();

    if (!g_bytes_get_size(bytes))
        return fail(error, "it is empty");
    if (!g_key_file_load_from_bytes(file, bytes, G_KEY_FILE_NONE, error))
        return false;
    if (!limit_read(file, "max-size", size_parse, &limits->size, error))
        return false;
    return limit_read(file, "max-age", duration_parse, &limits->age, error);
}

bool limits_load(int directory, struct store_limits *limits, GError **error)
{
    g_autoptr(GBytes) bytes = file_read_at(directory, LIMITS_FILE, LARGEST_FILE);
    struct store_limits read;

    *limits = (struct store_limits){0};
    if (!bytes)
        return errno == ENOENT || fail(error, "%s", g_strerror(errno));
    if (!limits_decode(bytes, &read, error))
        return false;
    *limits = read;
    return true;
}

GBytes *limits_encode(struct store_limits limits)
{
    char *text = g_strdup_printf(
        "# Change these with aggprof compact --max-size SIZE --max-age DURATION. 0 is none.\n"
        "[" GROUP "]\nmax-size = %" PRId64 "\nmax-age = %" PRId64 ".%09" PRId64 "s\n",
        limits.size, limits.age / SECOND, limits.age % SECOND);

    return g_bytes_new_take(text, strlen(text));
}

char *limits_text(struct store_limits limits)
{
    g_autofree char *size = limits.size ? size_text(limits.size) : g_strdup("any size");
    g_autofree char *age = limits.age ? duration_text(limits.age) : g_strdup("any age");

    return g_strdup_printf("it keeps up to %s (--max-size) and %s (--max-age)", size, age);
}
