#include "index/debug_lookup.h"

#include "base/children.h"
#include "base/files.h"
#include "index/locate.h"
#include "index/sandbox.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIME_LIMIT_SECONDS 120

static bool debug_lookup_serve(const struct debug_lookup *lookup, int output)
{
    struct opened file, supplement = {0};

    alarm(TIME_LIMIT_SECONDS);
    if (!locate_path(lookup->path, &file) ||
        (lookup->supplement && !locate_path(lookup->supplement, &supplement)) ||
        !sandbox_enter(file.image.size + supplement.image.size))
        return false;
    GVariant *result = debug_info_read(lookup, file.image, supplement.image);

    return file_write_all(output, g_variant_get_data(result), g_variant_get_size(result));
}

struct debug_result *debug_lookup_run(const struct debug_lookup *lookup)
{
    auto_close int output = memfd_create("answer", MFD_CLOEXEC);
    const pid_t child = output < 0 ? -1 : child_fork("aggprof-lines", output, output);
    struct debug_result result;
    int status = -1;

    if (!child)
        _exit(!debug_lookup_serve(lookup, output));
    if (child < 0 || waitpid(child, &status, 0) < 0 || status)
        return NULL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(output, FALSE, NULL);

    if (!mapped)
        return NULL;
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(mapped);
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
