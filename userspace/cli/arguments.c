#include "cli/arguments.h"
#include "base/times.h"
#include "base/units.h"

static void environment_take(struct arguments *arguments, const char *variable, const char *option,
                             const char **slot)
{
    const char *value = g_getenv(variable);

    if (value && *value) {
        *slot = value;
        g_ptr_array_add(arguments->given, (void *)option);
    }
}

void arguments_init(struct arguments *arguments)
{
    *arguments = (struct arguments){
        .given = g_ptr_array_new(),
        .texts = g_string_chunk_new(256),
        .passed_on = g_ptr_array_new_with_free_func(g_free),
        .store = {DEFAULT_STORE, .max_size = GIB, .max_age = 30 * DAY},
        .now = time_now(CLOCK_REALTIME),
        .range = {UNSET, UNSET},
        .order = -1,
        .debug_directories = g_ptr_array_new(),
        .base_range = {UNSET, UNSET},
        .normalization = -1,
        .fail_above = -1,
    };
    environment_take(arguments, "AGGPROF_CACHE", "cache", &arguments->cache);
    environment_take(arguments, "AGGPROF_DIR", "dir", &arguments->store.directory);
    request_init(&arguments->request);
}

void arguments_clear(struct arguments *arguments)
{
    request_clear(&arguments->request);
    selection_clear(&arguments->selection);
    g_ptr_array_unref(arguments->debug_directories);
    g_ptr_array_unref(arguments->given);
    g_string_chunk_free(arguments->texts);
    g_ptr_array_unref(arguments->passed_on);
    g_free(arguments->words);
}
