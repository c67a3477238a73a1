#include "commands/arguments.h"
#include "base/units.h"
#include "base/when.h"
#include "capture/event.h"

static const char *environment(const char *name, const char *otherwise)
{
    const char *value = g_getenv(name);

    return value && *value ? value : otherwise;
}

void arguments_init(struct arguments *arguments)
{
    *arguments = (struct arguments){
        .request = {.events = events_new(),
                    .pids = g_array_new(FALSE, FALSE, sizeof(int32_t)),
                    .cgroups = g_ptr_array_new(),
                    .window = MINUTE},
        .cache = environment("AGGPROF_CACHE", NULL),
        .store = {environment("AGGPROF_DIR", DEFAULT_STORE), .max_size = GIB, .max_age = 30 * DAY},
        .now = when_now(CLOCK_REALTIME),
        .range = {UNSET, UNSET},
        .order = -1,
    };
}

void arguments_clear(struct arguments *arguments)
{
    g_ptr_array_unref(arguments->request.events);
    g_array_unref(arguments->request.pids);
    g_ptr_array_unref(arguments->request.cgroups);
    selection_clear(&arguments->selection);
    g_free(arguments->words);
}
