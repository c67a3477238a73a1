#include "commands/arguments.h"
#include "base/units.h"
#include "base/when.h"

static const char *environment(const char *name, const char *otherwise)
{
    const char *value = g_getenv(name);

    return value && *value ? value : otherwise;
}

void arguments_init(struct arguments *arguments)
{
    *arguments = (struct arguments){
        .cache = environment("AGGPROF_CACHE", NULL),
        .store = {environment("AGGPROF_DIR", DEFAULT_STORE), .max_size = GIB, .max_age = 30 * DAY},
        .now = when_now(CLOCK_REALTIME),
        .range = {UNSET, UNSET},
        .order = -1,
        .debug_directories = g_ptr_array_new(),
        .base_range = {UNSET, UNSET},
        .normalization = -1,
        .fail_above = -1,
    };
    request_init(&arguments->request);
}

void arguments_clear(struct arguments *arguments)
{
    request_clear(&arguments->request);
    selection_clear(&arguments->selection);
    g_ptr_array_unref(arguments->debug_directories);
    g_free(arguments->words);
}
