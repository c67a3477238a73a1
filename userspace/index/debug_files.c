#include "index/debug_files.h"

#include "index/locate.h"

#include <elf.h>
#include <fts.h>
#include <stdio.h>
#include <sys/utsname.h>

#define MOST_FILES_SEARCHED 100000

struct debug_files {
    const GPtrArray *directories;
    GHashTable *found; /* by build ID, arrays of the paths below them; made when first needed */
    char *problem;
};

struct debug_files *debug_files_new(const GPtrArray *directories)
{
    return g_memdup2(&(struct debug_files){.directories = directories}, sizeof(struct debug_files));
}

void debug_files_free(struct debug_files *files)
{
    g_clear_pointer(&files->found, g_hash_table_unref);
    g_free(files->problem);
    g_free(files);
}

const char *debug_files_problem(const struct debug_files *files)
{
    return files->problem;
}

static bool file_is_elf(const char *path)
{
    FILE *file = fopen(path, "re");
    char magic[SELFMAG];
    const bool is_elf = file && fread(magic, SELFMAG, 1, file) && !memcmp(magic, ELFMAG, SELFMAG);

    if (file)
        fclose(file);
    return is_elf;
}

static void debug_files_note(struct debug_files *files, const char *path)
{
    g_autoptr(debug_result_t) result =
        file_is_elf(path) ? debug_lookup_run(&(struct debug_lookup){.path = path}) : NULL;
    GPtrArray *paths = result ? g_hash_table_lookup(files->found, result->build_id) : NULL;

    if (result && !paths)
        g_hash_table_insert(files->found, g_strdup(result->build_id),
                            paths = g_ptr_array_new_with_free_func(g_free));
    if (result)
        g_ptr_array_add(paths, g_strdup(path));
}

static void debug_files_search(struct debug_files *files)
{
    guint searched = 0;

    files->found =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < files->directories->len; i++) {
        FTS *tree = fts_open((char *[]){files->directories->pdata[i], NULL}, FTS_LOGICAL, NULL);

        for (FTSENT *entry; tree && searched < MOST_FILES_SEARCHED && (entry = fts_read(tree));) {
            if (entry->fts_level && g_str_equal(entry->fts_name, ".build-id"))
                fts_set(tree, entry, FTS_SKIP);
            if (entry->fts_info == FTS_F && ++searched)
                debug_files_note(files, entry->fts_path);
        }
        if (tree)
            fts_close(tree);
    }
}

static void paths_add_by_id(GPtrArray *paths, const char *directory, const char *id)
{
    g_ptr_array_add(paths, g_strdup_printf("%s/.build-id/%.2s/%s.debug", directory, id, id + 2));
}

/* Each of these adds to the paths to try, and costs more than the one before. */
static void paths_nearby(struct debug_files *files, const struct debug_lookup *lookup,
                         GPtrArray *paths)
{
    struct utsname kernel;

    for (guint i = 0; i < files->directories->len; i++)
        paths_add_by_id(paths, files->directories->pdata[i], lookup->build_id);
    paths_add_by_id(paths, DEBUG_DIRECTORY, lookup->build_id);
    if (lookup->from_text && !uname(&kernel))
        g_ptr_array_add(paths, g_strconcat(DEBUG_DIRECTORY "/boot/vmlinux-", kernel.release, NULL));
    if (*lookup->path == '/') {
        g_ptr_array_add(paths, g_strdup(lookup->path));
        g_ptr_array_add(paths, g_strconcat(lookup->path, ".debug", NULL));
        g_ptr_array_add(paths, g_strconcat(DEBUG_DIRECTORY, lookup->path, ".debug", NULL));
    }
}

static void paths_searched(struct debug_files *files, const struct debug_lookup *lookup,
                           GPtrArray *paths)
{
    if (!files->found)
        debug_files_search(files);
    const GPtrArray *found = g_hash_table_lookup(files->found, lookup->build_id);

    for (guint i = 0; found && i < found->len; i++)
        g_ptr_array_add(paths, g_strdup(found->pdata[i]));
}

/* Through its client program, so that aggprof itself links no network library. */
static void paths_fetched(struct debug_files *files, const struct debug_lookup *lookup,
                          GPtrArray *paths)
{
    const char *command[] = {"debuginfod-find", "debuginfo", lookup->build_id, NULL};
    const char *servers = g_getenv("DEBUGINFOD_URLS");
    g_autofree char *path = NULL;
    int status;

    if (!servers || !*servers || files->problem)
        return;
    if (!g_spawn_sync(NULL, (char **)command, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &path, NULL,
                      &status, NULL))
        files->problem = g_strdup("cannot ask DEBUGINFOD_URLS: debuginfod-find cannot be run; "
                                  "install the debuginfod package");
    else if (!status)
        g_ptr_array_add(paths, g_strdup(g_strchomp(path)));
}

/* The first that has DWARF; else the one with the longest answer, as it has the most symbols. */
static struct debug_result *debug_files_best(struct debug_files *files, struct debug_lookup lookup,
                                             char **path)
{
    static void (*const ways[])(struct debug_files *, const struct debug_lookup *,
                                GPtrArray *) = {paths_nearby, paths_searched, paths_fetched};
    struct debug_result *best = NULL;

    if (strlen(lookup.build_id) <= 2 ||
        lookup.build_id[strspn(lookup.build_id, "0123456789abcdef")])
        return NULL;
    for (size_t way = 0; way < G_N_ELEMENTS(ways); way++) {
        g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

        ways[way](files, &lookup, paths);
        for (guint i = 0; i < paths->len; i++) {
            struct debug_lookup attempt = lookup;

            attempt.path = paths->pdata[i];
            g_autoptr(debug_result_t) result = debug_lookup_run(&attempt);

            if (!result || !g_str_equal(result->build_id, lookup.build_id) ||
                (best &&
                 g_variant_get_size(best->locations) >= g_variant_get_size(result->locations)))
                continue;
            g_clear_pointer(&best, debug_result_free);
            best = g_steal_pointer(&result);
            g_free(*path);
            *path = g_strdup(attempt.path);
            if (best->has_lines || !lookup.count)
                return best;
        }
    }
    return best;
}

struct debug_result *debug_files_look_up(struct debug_files *files, struct debug_lookup lookup)
{
    g_autofree char *path = NULL, *supplement = NULL;
    g_autoptr(debug_result_t) result = debug_files_best(files, lookup, &path);

    if (!result || !*result->supplement_id)
        return g_steal_pointer(&result);
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *real_directory = g_canonicalize_filename(directory, NULL);
    g_autofree char *named = g_canonicalize_filename(result->supplement_path, real_directory);
    g_autoptr(debug_result_t) shared = debug_files_best(
        files, (struct debug_lookup){.path = named, .build_id = result->supplement_id},
        &supplement);

    lookup.path = path;
    lookup.supplement = supplement;
    struct debug_result *whole = shared ? debug_lookup_run(&lookup) : NULL;

    return whole ? whole : g_steal_pointer(&result);
}
