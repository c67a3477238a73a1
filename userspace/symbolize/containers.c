#include "symbolize/containers.h"
#include "base/children.h"
#include "base/times.h"
#include "base/units.h"
#include "index/sandbox.h"
#include "summary/cgroup_ids.h"

#define TIME_LIMIT_SECONDS 2
#define MEMORY_LIMIT (256 * MIB)
#define OUTPUT_LIMIT (16 * MIB)
#define LONGEST_NAME 253 /* as in Kubernetes */
#define NAMES_TYPE "a(ayayay)"
/* Some files are written only once their container runs. */
#define MOST_TRIES 3

struct container {
    struct container_names names;
    char *pod_uid, *id;
    int tries;
    uint64_t window; /* the last that had it */
};

struct containers {
    GHashTable *by_cgroup;
    struct child_deadline deadline;
};

static void names_clear(struct container_names *names)
{
    g_free(names->namespace);
    g_free(names->pod);
    g_free(names->container);
}

static void container_free(void *item)
{
    struct container *container = item;

    names_clear(&container->names);
    g_free(container->pod_uid);
    g_free(container->id);
    g_free(container);
}

struct containers *containers_new(void)
{
    struct containers *containers = g_new0(struct containers, 1);

    containers->by_cgroup = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, container_free);
    return containers;
}

void containers_free(struct containers *containers)
{
    g_hash_table_unref(containers->by_cgroup);
    g_free(containers);
}

static GBytes *names_serve(const void *context)
{
    const GArray *queries = context;
    GVariantBuilder all;

    struct container_files *files = container_files_open((void *)queries->data, queries->len);

    if (!sandbox_enter((struct sandbox_limits){MEMORY_LIMIT, OUTPUT_LIMIT, TIME_LIMIT_SECONDS}))
        return NULL;
    g_variant_builder_init(&all, G_VARIANT_TYPE(NAMES_TYPE));
    for (guint i = 0; i < queries->len; i++) {
        const struct container_names names = container_files_parse(files, i);

        g_variant_builder_add(&all, "(^ay^ay^ay)", g_strndup(names.namespace, LONGEST_NAME),
                              g_strndup(names.pod, LONGEST_NAME),
                              g_strndup(names.container, LONGEST_NAME));
    }
    return g_variant_get_data_as_bytes(g_variant_builder_end(&all));
}

static void name_keep(char **name, const char *found)
{
    if (*name && !*found)
        return;
    g_free(*name);
    *name = g_strndup(found, LONGEST_NAME);
}

static void containers_look_up(struct containers *containers, const GArray *queries)
{
    containers->deadline.time = time_now(CLOCK_MONOTONIC) + TIME_LIMIT_SECONDS * SECOND;
    g_autoptr(GBytes) bytes =
        child_call("aggprof-names", names_serve, queries, &containers->deadline, NULL);
    g_autoptr(GVariant) all =
        bytes ? g_variant_new_from_bytes(G_VARIANT_TYPE(NAMES_TYPE), bytes, FALSE) : NULL;

    for (guint i = 0; all && i < MIN(queries->len, g_variant_n_children(all)); i++) {
        struct container *container = g_hash_table_lookup(
            containers->by_cgroup, g_array_index(queries, struct container_query, i).cgroup);
        const char *namespace, *pod, *name;

        g_variant_get_child(all, i, "(^&ay^&ay^&ay)", &namespace, &pod, &name);
        name_keep(&container->names.namespace, namespace);
        name_keep(&container->names.pod, pod);
        name_keep(&container->names.container, name);
        if (*name)
            container->tries = MOST_TRIES;
    }
}

/* containerd's own are /NAMESPACE/NAME, where systemd's would have endings such as .slice. */
static bool cgroup_may_be_named(const char *cgroup, const struct container *container)
{
    const char *second = strchr(cgroup + 1, '/');

    return *container->pod_uid || *container->id ||
           (second && second == strrchr(cgroup, '/') && !strstr(cgroup, ".slice/"));
}

static struct container *containers_note(struct containers *containers, const char *cgroup)
{
    struct container *container = g_hash_table_lookup(containers->by_cgroup, cgroup);

    if (container)
        return container;
    container = g_new0(struct container, 1);
    container->pod_uid = cgroup_id_of(cgroup, CGROUP_POD);
    container->id = cgroup_id_of(cgroup, CGROUP_CONTAINER);
    container->tries = cgroup_may_be_named(cgroup, container) ? 0 : MOST_TRIES;
    g_hash_table_insert(containers->by_cgroup, g_strdup(cgroup), container);
    return container;
}

static gboolean container_is_gone(G_GNUC_UNUSED void *cgroup, void *container, void *window)
{
    return ((const struct container *)container)->window + 1 < *(const __u64 *)window;
}

void containers_update(struct containers *containers, const struct snapshot *snapshot, bool at_cut)
{
    g_autoptr(GPtrArray) cgroups = snapshot_cgroups(snapshot);
    g_autoptr(GArray) queries = g_array_new(FALSE, FALSE, sizeof(struct container_query));
    __u64 window = snapshot->side.sequence;

    for (guint i = 0; i < cgroups->len; i++) {
        struct container *container = containers_note(containers, cgroups->pdata[i]);
        const struct container_query query = {cgroups->pdata[i], container->pod_uid, container->id};

        container->window = MAX(container->window, window);
        if (container->tries < (at_cut ? MOST_TRIES : 1)) {
            container->tries++;
            g_array_append_val(queries, query);
        }
    }
    if (queries->len)
        containers_look_up(containers, queries);
    if (at_cut)
        g_hash_table_foreach_remove(containers->by_cgroup, container_is_gone, &window);
}

const struct container_names *containers_find(const struct containers *containers,
                                              const char *cgroup)
{
    const struct container *container = g_hash_table_lookup(containers->by_cgroup, cgroup);

    return container && container->names.container ? &container->names : NULL;
}
