#include "index/debug_lookup.h"

#include "base/children.h"
#include "base/units.h"
#include "index/locate.h"
#include "index/sandbox.h"

#include <unistd.h>

#define TIME_LIMIT_SECONDS 120
#define CPU_LIMIT_SECONDS 30
#define MEMORY_LIMIT (2 * GIB)
#define OUTPUT_LIMIT (512 * MIB)

static GBytes *debug_lookup_serve(const void *context)
{
    const struct debug_lookup *lookup = context;
    struct opened file, supplement = {0};

    alarm(TIME_LIMIT_SECONDS);
    if (!locate_path(lookup->path, &file))
        return NULL;
    if (lookup->supplement && !locate_path(lookup->supplement, &supplement))
        return NULL;
    if (!sandbox_enter((struct sandbox_limits){MEMORY_LIMIT, OUTPUT_LIMIT, CPU_LIMIT_SECONDS}))
        return NULL;
    return g_variant_get_data_as_bytes(debug_info_read(lookup, file.image, supplement.image));
}

struct debug_result *debug_lookup_run(const struct debug_lookup *lookup)
{
    g_autoptr(GBytes) bytes = child_call("aggprof-lines", debug_lookup_serve, lookup, NULL, NULL);
    struct debug_result result;

    if (!bytes)
        return NULL;
    g_autoptr(GVariant) all =
        g_variant_new_from_bytes(G_VARIANT_TYPE(DEBUG_INFO_TYPE), bytes, FALSE);
    gboolean has_lines;

    g_variant_get(all, "(sssb@a" LOCATION_TYPE ")", &result.build_id, &result.supplement_path,
                  &result.supplement_id, &has_lines, &result.locations);
    result.has_lines = has_lines;
    return g_memdup2(&result, sizeof(result));
}

void debug_result_free(struct debug_result *result)
{
    g_free(result->build_id);
    g_free(result->supplement_id);
    g_free(result->supplement_path);
    g_variant_unref(result->locations);
    g_free(result);
}
