#include "index/running.h"

#include "base/children.h"
#include "base/files.h"
#include "base/units.h"
#include "elf/binary.h"
#include "index/locate.h"
#include "index/sandbox.h"

#include <inttypes.h>
#include <unistd.h>

#define TIME_LIMIT_SECONDS 5
#define MEMORY_LIMIT (512 * MIB)

/* To read every library would take minutes, and a runtime that is one has its language's name. */
#define MAPPED_CODE "^(\\S+) r-x. \\S+ (\\S+ [1-9]\\d*) +(/.*)$"
#define LIKELY_NAME "/(lib|mod_)?(python|php|ruby|jvm|node)[^/]*$"

struct mapped {
    char *link; /* by which it can be opened */
    struct running_runtime found;
    uint64_t last_process;
};

static void mapped_free(void *item)
{
    struct mapped *mapped = item;

    g_free(mapped->link);
    g_free(mapped->found.path);
    g_free(mapped);
}

/* `files` is by device and inode. */
static void process_note(GHashTable *files, const GRegex *mapping, const GRegex *likely,
                         uint64_t pid)
{
    g_autofree char *maps_path = g_strdup_printf("/proc/%" PRIu64 "/maps", pid);
    g_autofree char *program_path = g_strdup_printf("/proc/%" PRIu64 "/exe", pid);
    g_autofree char *program = g_file_read_link(program_path, NULL), *maps = NULL;
    g_autoptr(GMatchInfo) match = NULL;

    if (!program || !g_file_get_contents(maps_path, &maps, NULL, NULL))
        return;
    for (g_regex_match(mapping, maps, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) fields = g_match_info_fetch_all(match);
        struct mapped *mapped = g_hash_table_lookup(files, fields[2]);

        if (!g_str_equal(fields[3], program) && !g_regex_match(likely, fields[3], 0, NULL))
            continue;
        if (!mapped) {
            char *end;
            const uint64_t start = g_ascii_strtoull(fields[1], &end, 16);

            mapped = g_new0(struct mapped, 1);
            mapped->link = g_strdup_printf("/proc/%" PRIu64 "/map_files/%" PRIx64 "-%" PRIx64, pid,
                                           start, g_ascii_strtoull(end + 1, NULL, 16));
            mapped->found.path = g_strdup(fields[3]);
            g_hash_table_insert(files, g_strdup(fields[2]), mapped);
        }
        mapped->found.processes += mapped->last_process != pid;
        mapped->last_process = pid;
    }
}

static GBytes *runtime_serve(const void *link)
{
    struct opened file;
    struct runtime runtime;

    alarm(TIME_LIMIT_SECONDS);
    if (!locate_path(link, &file))
        return NULL;
    if (!sandbox_enter((struct sandbox_limits){MEMORY_LIMIT, MIB, TIME_LIMIT_SECONDS}))
        return NULL;
    binary_read_runtime(file.image, &runtime);
    return g_bytes_new(&runtime, sizeof(runtime));
}

static void found_clear(void *found)
{
    g_free(((struct running_runtime *)found)->path);
}

static int found_compare(const void *a, const void *b)
{
    const struct running_runtime *left = a, *right = b;

    return left->runtime.language != right->runtime.language
               ? left->runtime.language - right->runtime.language
               : strcmp(left->path, right->path);
}

GArray *running_runtimes(void)
{
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, mapped_free);
    g_autoptr(GRegex) mapping = g_regex_new(MAPPED_CODE, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) likely = g_regex_new(LIKELY_NAME, G_REGEX_RAW, 0, NULL);
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct running_runtime));
    GHashTableIter each;
    struct mapped *mapped;

    for (const char *name; processes && (name = g_dir_read_name(processes));)
        if (g_ascii_isdigit(*name))
            process_note(files, mapping, likely, g_ascii_strtoull(name, NULL, 10));
    g_array_set_clear_func(all, found_clear);
    for (g_hash_table_iter_init(&each, files);
         g_hash_table_iter_next(&each, NULL, (void **)&mapped);) {
        g_autoptr(GBytes) bytes =
            child_call("aggprof-check", runtime_serve, mapped->link, NULL, NULL);

        if (bytes && g_bytes_get_size(bytes) == sizeof(struct runtime))
            memcpy(&mapped->found.runtime, g_bytes_get_data(bytes, NULL), sizeof(struct runtime));
        if (*language_name(mapped->found.runtime.language)) {
            g_array_append_val(all, mapped->found);
            mapped->found.path = NULL;
        }
    }
    g_array_sort(all, found_compare);
    return all;
}
