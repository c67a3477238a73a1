#include "index/debug_files.h"

#include "index/locate.h"

#include <elf.h>
#include <fts.h>
#include <stdio.h>
#include <sys/utsname.h>

#define MOST_FILES_SEARCHED 100000

struct finder {
    const GPtrArray *directories;
    GHashTable *found; /* by build ID, arrays of the paths below them; made when first needed */
    char *trouble;
};

struct finder *finder_new(const GPtrArray *directories)
{
    return g_memdup2(&(struct finder){.directories = directories}, sizeof(struct finder));
}

void finder_free(struct finder *finder)
{
    g_clear_pointer(&finder->found, g_hash_table_unref);
    g_free(finder->trouble);
    g_free(finder);
}

const char *finder_trouble(const struct finder *finder)
{
    return finder->trouble;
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

static void finder_note(struct finder *finder, const char *path)
{
    g_autoptr(answer_t) answer =
        file_is_elf(path) ? inquiry_make(&(struct inquiry){.path = path}) : NULL;
    GPtrArray *paths = answer ? g_hash_table_lookup(finder->found, answer->build_id) : NULL;

    if (answer && !paths)
        g_hash_table_insert(finder->found, g_strdup(answer->build_id),
                            paths = g_ptr_array_new_with_free_func(g_free));
    if (answer)
        g_ptr_array_add(paths, g_strdup(path));
}

static void finder_search(struct finder *finder)
{
    guint files = 0;

    finder->found =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < finder->directories->len; i++) {
        FTS *tree = fts_open((char *[]){finder->directories->pdata[i], NULL}, FTS_LOGICAL, NULL);

        for (FTSENT *entry; tree && files < MOST_FILES_SEARCHED && (entry = fts_read(tree));) {
            if (entry->fts_level && g_str_equal(entry->fts_name, ".build-id"))
                fts_set(tree, entry, FTS_SKIP);
            if (entry->fts_info == FTS_F && ++files)
                finder_note(finder, entry->fts_path);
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
static void paths_nearby(struct finder *finder, const struct inquiry *inquiry, GPtrArray *paths)
{
    struct utsname kernel;

    for (guint i = 0; i < finder->directories->len; i++)
        paths_add_by_id(paths, finder->directories->pdata[i], inquiry->build_id);
    paths_add_by_id(paths, DEBUG_DIRECTORY, inquiry->build_id);
    if (inquiry->from_text && !uname(&kernel))
        g_ptr_array_add(paths, g_strconcat(DEBUG_DIRECTORY "/boot/vmlinux-", kernel.release, NULL));
    if (*inquiry->path == '/') {
        g_ptr_array_add(paths, g_strdup(inquiry->path));
        g_ptr_array_add(paths, g_strconcat(inquiry->path, ".debug", NULL));
        g_ptr_array_add(paths, g_strconcat(DEBUG_DIRECTORY, inquiry->path, ".debug", NULL));
    }
}

static void paths_searched(struct finder *finder, const struct inquiry *inquiry, GPtrArray *paths)
{
    if (!finder->found)
        finder_search(finder);
    const GPtrArray *found = g_hash_table_lookup(finder->found, inquiry->build_id);

    for (guint i = 0; found && i < found->len; i++)
        g_ptr_array_add(paths, g_strdup(found->pdata[i]));
}

/* Through its client program, so that aggprof itself links no network library. */
static void paths_fetched(struct finder *finder, const struct inquiry *inquiry, GPtrArray *paths)
{
    const char *command[] = {"debuginfod-find", "debuginfo", inquiry->build_id, NULL};
    const char *servers = g_getenv("DEBUGINFOD_URLS");
    g_autofree char *path = NULL;
    int status;

    if (!servers || !*servers || finder->trouble)
        return;
    if (!g_spawn_sync(NULL, (char **)command, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &path, NULL,
                      &status, NULL))
        finder->trouble = g_strdup("cannot ask DEBUGINFOD_URLS: debuginfod-find cannot be run; "
                                   "install the debuginfod package");
    else if (!status)
        g_ptr_array_add(paths, g_strdup(g_strchomp(path)));
}

/* The first that has DWARF; else the one with the longest answer, as it has the most symbols. */
static struct answer *finder_best(struct finder *finder, struct inquiry inquiry, char **path)
{
    static void (*const ways[])(struct finder *, const struct inquiry *,
                                GPtrArray *) = {paths_nearby, paths_searched, paths_fetched};
    struct answer *best = NULL;

    if (strlen(inquiry.build_id) <= 2 ||
        inquiry.build_id[strspn(inquiry.build_id, "0123456789abcdef")])
        return NULL;
    for (size_t way = 0; way < G_N_ELEMENTS(ways); way++) {
        g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

        ways[way](finder, &inquiry, paths);
        for (guint i = 0; i < paths->len; i++) {
            struct inquiry attempt = inquiry;

            attempt.path = paths->pdata[i];
            g_autoptr(answer_t) answer = inquiry_make(&attempt);

            if (!answer || !g_str_equal(answer->build_id, inquiry.build_id) ||
                (best &&
                 g_variant_get_size(best->findings) >= g_variant_get_size(answer->findings)))
                continue;
            g_clear_pointer(&best, answer_free);
            best = g_steal_pointer(&answer);
            g_free(*path);
            *path = g_strdup(attempt.path);
            if (best->has_lines || !inquiry.count)
                return best;
        }
    }
    return best;
}

struct answer *finder_ask(struct finder *finder, struct inquiry inquiry)
{
    g_autofree char *path = NULL, *supplement = NULL;
    g_autoptr(answer_t) answer = finder_best(finder, inquiry, &path);

    if (!answer || !*answer->supplement_id)
        return g_steal_pointer(&answer);
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *real_directory = g_canonicalize_filename(directory, NULL);
    g_autofree char *named = g_canonicalize_filename(answer->supplement_path, real_directory);
    g_autoptr(answer_t) shared = finder_best(
        finder, (struct inquiry){.path = named, .build_id = answer->supplement_id}, &supplement);

    inquiry.path = path;
    inquiry.supplement = supplement;
    struct answer *whole = shared ? inquiry_make(&inquiry) : NULL;

    return whole ? whole : g_steal_pointer(&answer);
}
