#include "host/cgroup.h"
#include "base/error.h"
#include "hash.h"
#include "host/host.h"

#include <errno.h>
#include <sys/stat.h>

/* What follows `prefix` in `path`, if it is that directory or below it. */
static const char *path_below(const char *path, const char *prefix)
{
    const size_t length = g_str_equal(prefix, "/") ? 0 : strlen(prefix);

    return !strncmp(path, prefix, length) && (!path[length] || path[length] == '/') ? path + length
                                                                                    : NULL;
}

static bool cgroup_resolve(const char *typed, bool must_exist, char **path, GError **error)
{
    g_autofree char *root = NULL;
    g_autofree char *mount = host_mount("cgroup2", &root);
    g_autofree char *clean = g_canonicalize_filename(typed, "/");
    struct stat status;

    if (!*typed)
        return fail_usage(error, "a cgroup's path is empty; give one like /system.slice/x.service");
    if (!mount)
        return fail(error,
                    "cannot find the cgroup %s: cgroup2 is not mounted; mount it, or use --pid",
                    typed);
    const char *within = path_below(clean, mount);
    if (!within)
        within = path_below(clean, root);
    g_autofree char *directory = g_build_filename(mount, within, NULL);
    if (!within || (stat(directory, &status) ? must_exist : !S_ISDIR(status.st_mode)))
        return fail(error,
                    "cannot find the cgroup %s: there is no such directory under %s; give the "
                    "path that follows 0:: in /proc/PID/cgroup",
                    typed, mount);
    *path = g_build_filename(root, within, NULL);
    return true;
}

bool cgroup_has_v2(GError **error)
{
    g_autofree char *second = host_mount("cgroup2", NULL), *first = host_mount("cgroup", NULL);

    return second || !first ||
           fail(error, "rows will have no cgroup, unit, pod or container, and --cgroup will not "
                       "work: this host has only cgroup v1; boot it with "
                       "systemd.unified_cgroup_hierarchy=1");
}

bool cgroup_is_mounted(GError **error)
{
    g_autofree char *mount = host_mount("cgroup2", NULL);

    if (!cgroup_has_v2(error))
        return false;
    return mount || fail(error, "--cgroup will not work: cgroup2 is not mounted; mount it");
}

bool cgroup_exists(const char *typed, GError **error)
{
    g_autofree char *path = NULL;

    return cgroup_resolve(typed, true, &path, error);
}

static uint64_t cgroup_hash(const char *path, struct hash_key key)
{
    g_auto(GStrv) components = g_strsplit(path, "/", -1);
    uint64_t hash = key.seed;

    for (char **component = components; *component; component++)
        if (**component)
            hash = hash_name(key, hash, *component);
    return hash;
}

int cgroup_add_path(struct settings *settings, const char *typed, GError **error)
{
    g_autofree char *path = NULL;

    if (!cgroup_resolve(typed, false, &path, error))
        return -1;
    const uint64_t hash = cgroup_hash(path, settings->key);
    for (int i = 0; i < CGROUP_PATHS; i++) {
        if (!settings->cgroup_paths[i] || settings->cgroup_paths[i] == hash) {
            settings->cgroup_paths[i] = hash;
            return i;
        }
    }
    (void)fail_usage(error, "too many cgroups: the limit is %d; name a parent of some",
                     CGROUP_PATHS);
    return -1;
}
