#include "host/container_files.h"
#include "base/files.h"
#include "base/units.h"

#include <fcntl.h>
#include <glob.h>
#include <json.h>
#include <pwd.h>
#include <stdio.h>

#define LARGEST_FILE (16 * MIB)

/* Patterns for glob, in which the container's ID stands for %s. */
#define KUBELET_PODS "/var/log/pods/*_*_*"
#define KUBELET_CONTAINERS "/var/log/containers/*_*_*.log"
#define CONTAINERD "/run/{,k3s/,k0s/}containerd/io.containerd.runtime.v2.task/%s/%s/config.json"
#define DOCKER "{/var/lib/docker,/var/snap/docker/common/var-lib-docker,%s/docker}/containers/%s/"
#define DOCKER_FILE "config.v2.json"
#define PODMAN "{/var/lib,/run,%s}/containers/storage/*-containers/{,volatile-}containers.json"

struct container_sources {
    struct container_query query;
    GPtrArray *containerd, *docker, *podman; /* of GBytes */
};

struct container_files {
    glob_t pod_logs, container_logs;
    GHashTable *podman_lists; /* many containers share one: from a user's data folder to them */
    GHashTable *podman_names; /* from such a list to what podman_names_of has made of it */
    struct container_sources sources[];
};

static GPtrArray *files_read(char *pattern)
{
    GPtrArray *contents = g_ptr_array_new();
    glob_t found = {0};

    glob(pattern, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        GBytes *bytes = file_read_at(AT_FDCWD, found.gl_pathv[i], LARGEST_FILE);

        if (bytes)
            g_ptr_array_add(contents, bytes);
    }
    globfree(&found);
    g_free(pattern);
    return contents;
}

/* Where a rootless container's owner keeps data. Users are not looked up, as that may ask a server.
 */
static char *data_folder_of(const char *cgroup)
{
    const char *slice = strstr(cgroup, "/user-");
    FILE *users = slice ? fopen("/etc/passwd", "re") : NULL;
    const struct passwd *user = NULL;

    while (users && (user = fgetpwent(users)))
        if (user->pw_uid == g_ascii_strtoull(slice + strlen("/user-"), NULL, 10))
            break;
    char *folder = g_build_filename(user ? user->pw_dir : "/nonexistent", ".local/share", NULL);

    g_clear_pointer(&users, fclose);
    return folder;
}

static void sources_open(struct container_files *files, struct container_sources *sources)
{
    const struct container_query *query = &sources->query;
    char *data = data_folder_of(query->cgroup);
    /* What `ctr run NAME` starts has no other ID, and the cgroup /NAMESPACE/NAME. */
    const bool has_id = *query->container_id;
    g_autofree char *folder = g_path_get_dirname(query->cgroup);
    g_autofree char *namespace = g_strdelimit(g_strdup(folder + 1), "*?[{\\", '_');
    g_autofree char *id = g_strdelimit(
        g_strdup(has_id ? query->container_id : path_base(query->cgroup)), "*?[{\\", '_');

    sources->containerd = files_read(g_strdup_printf(CONTAINERD, has_id ? "*" : namespace, id));
    sources->docker = files_read(g_strdup_printf(DOCKER DOCKER_FILE, data, id));
    if (!g_hash_table_contains(files->podman_lists, data))
        g_hash_table_insert(files->podman_lists, data, files_read(g_strdup_printf(PODMAN, data)));
    sources->podman = g_hash_table_lookup(files->podman_lists, data);
}

struct container_files *container_files_open(const struct container_query *queries, guint count)
{
    struct container_files *files = g_malloc0(sizeof(*files) + count * sizeof(*files->sources));

    glob(KUBELET_PODS, GLOB_NOSORT, NULL, &files->pod_logs);
    glob(KUBELET_CONTAINERS, GLOB_NOSORT, NULL, &files->container_logs);
    files->podman_lists = g_hash_table_new(g_str_hash, g_str_equal);
    files->podman_names = g_hash_table_new(NULL, NULL);
    json_object_put(json_tokener_parse("{\"json-c seeds its hashes\": \"on first use\"}"));
    for (guint i = 0; i < count; i++) {
        files->sources[i].query = queries[i];
        sources_open(files, &files->sources[i]);
    }
    return files;
}

static struct json_object *json_of(GBytes *bytes)
{
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));

    return text ? json_tokener_parse(text) : NULL;
}

/* The string at a JSON pointer, or NULL. */
static const char *string_in(struct json_object *object, const char *pointer)
{
    struct json_object *found = NULL;

    return !json_pointer_get(object, pointer, &found) &&
                   json_object_is_type(found, json_type_string)
               ? json_object_get_string(found)
               : NULL;
}

/* The first source to give a name is believed. */
static void name_offer(char **name, const char *text)
{
    if (!*name && text && *text)
        *name = g_strdup(text);
}

/* For Kubernetes, Docker and CRI-O call a container k8s_NAME_POD_NAMESPACE_UID_ATTEMPT. */
static void engine_name_offer(struct container_names *names, const char *name)
{
    g_auto(GStrv) parts = name ? g_strsplit(name, "_", -1) : NULL;

    if (parts && g_strv_length(parts) == 6 && g_str_equal(parts[0], "k8s")) {
        name_offer(&names->container, parts[1]);
        name_offer(&names->pod, parts[2]);
        name_offer(&names->namespace, parts[3]);
    }
    name_offer(&names->container, name);
}

/* The parts of the name among `logs` that ends in a separator, `id` and `ending`; or NULL. */
static GStrv log_name_find(const glob_t *logs, char separator, const char *id, const char *ending)
{
    g_autofree char *suffix = g_strdup_printf("%c%s%s", separator, id, ending);

    for (size_t i = 0; *id && i < logs->gl_pathc; i++) {
        const char *name = path_base(logs->gl_pathv[i]);
        g_autofree char *rest =
            g_str_has_suffix(name, suffix) ? g_strndup(name, strlen(name) - strlen(suffix)) : NULL;

        if (rest)
            return g_strsplit(rest, "_", -1);
    }
    return NULL;
}

/* NAMESPACE_POD_UID, and POD_NAMESPACE_CONTAINER-ID.log. None of the names can have a _. */
static void kubelet_offer(struct container_names *names, const struct container_files *files,
                          const struct container_query *query)
{
    g_auto(GStrv) pod = log_name_find(&files->pod_logs, '_', query->pod_uid, "");
    g_auto(GStrv) log = log_name_find(&files->container_logs, '-', query->container_id, ".log");

    if (pod && g_strv_length(pod) == 2) {
        name_offer(&names->namespace, pod[0]);
        name_offer(&names->pod, pod[1]);
    }
    if (log && g_strv_length(log) == 3) {
        name_offer(&names->pod, log[0]);
        name_offer(&names->namespace, log[1]);
        name_offer(&names->container, log[2]);
    }
}

static void containerd_offer(struct container_names *names, const struct container_query *query,
                             struct json_object *spec)
{
    name_offer(&names->namespace,
               string_in(spec, "/annotations/io.kubernetes.cri.sandbox-namespace"));
    name_offer(&names->pod, string_in(spec, "/annotations/io.kubernetes.cri.sandbox-name"));
    name_offer(&names->container, string_in(spec, "/annotations/io.kubernetes.cri.container-name"));
    name_offer(&names->container, string_in(spec, "/annotations/nerdctl~1name"));
    if (spec && !*query->container_id)
        name_offer(&names->container, path_base(query->cgroup));
    json_object_put(spec);
}

static void docker_offer(struct container_names *names, struct json_object *config)
{
    const char *name = string_in(config, "/Name");

    engine_name_offer(names, name ? path_base(name) : NULL);
    json_object_put(config);
}

/* From each ID in a list to its first name. */
static GHashTable *podman_names_of(struct container_files *files, GBytes *bytes)
{
    GHashTable *names = g_hash_table_lookup(files->podman_names, bytes);

    if (names)
        return names;
    struct json_object *list = json_of(bytes);

    names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0;
         json_object_is_type(list, json_type_array) && i < json_object_array_length(list); i++) {
        struct json_object *container = json_object_array_get_idx(list, i);

        if (string_in(container, "/id"))
            g_hash_table_insert(names, g_strdup(string_in(container, "/id")),
                                g_strdup(string_in(container, "/names/0")));
    }
    json_object_put(list);
    g_hash_table_insert(files->podman_names, bytes, names);
    return names;
}

struct container_names container_files_parse(struct container_files *files, guint index)
{
    const struct container_sources *sources = &files->sources[index];
    struct container_names names = {0};

    kubelet_offer(&names, files, &sources->query);
    for (guint i = 0; i < sources->containerd->len; i++)
        containerd_offer(&names, &sources->query, json_of(sources->containerd->pdata[i]));
    for (guint i = 0; i < sources->docker->len; i++)
        docker_offer(&names, json_of(sources->docker->pdata[i]));
    for (guint i = 0; i < sources->podman->len; i++)
        engine_name_offer(&names,
                          g_hash_table_lookup(podman_names_of(files, sources->podman->pdata[i]),
                                              sources->query.container_id));
    return (struct container_names){names.namespace ? names.namespace : "",
                                    names.pod ? names.pod : "",
                                    names.container ? names.container : ""};
}
