#include "capture/bpf_fds.h"

#include "base/error.h"
#include "base/files.h"

#include <errno.h>
#include <unistd.h>

struct bpf_fds {
    GHashTable *fds;
    const struct pin *pin; /* or NULL */
};

static void fd_close(void *fd)
{
    close(GPOINTER_TO_INT(fd));
}

struct bpf_fds *bpf_fds_new(void)
{
    const struct bpf_fds fds = {g_hash_table_new_full(g_str_hash, g_str_equal, g_free, fd_close),
                                NULL};

    return g_memdup2(&fds, sizeof(fds));
}

void bpf_fds_free(struct bpf_fds *fds)
{
    g_hash_table_unref(fds->fds);
    g_free(fds);
}

int bpf_fds_put(struct bpf_fds *fds, const char *name, int fd)
{
    if (fd >= 0 && fds->pin && !pin_put(fds->pin, name, fd))
        descriptor_close(&fd);
    if (fd < 0)
        return -1;
    g_hash_table_insert(fds->fds, g_strdup(name), GINT_TO_POINTER(fd));
    return fd;
}

int bpf_fds_get(const struct bpf_fds *fds, const char *name)
{
    void *fd;

    return g_hash_table_lookup_extended(fds->fds, name, NULL, &fd) ? GPOINTER_TO_INT(fd) : -1;
}

void bpf_fds_drop(struct bpf_fds *fds, const char *name)
{
    if (fds->pin)
        pin_drop(fds->pin, name);
    g_hash_table_remove(fds->fds, name);
}

GPtrArray *bpf_fds_names(const struct bpf_fds *fds, const char *prefix)
{
    GPtrArray *names = g_ptr_array_new();
    GHashTableIter each;
    void *name;

    for (g_hash_table_iter_init(&each, fds->fds); g_hash_table_iter_next(&each, &name, NULL);)
        if (g_str_has_prefix(name, prefix))
            g_ptr_array_add(names, name);
    return names;
}

bool bpf_fds_pin(struct bpf_fds *fds, const struct pin *pin, GError **error)
{
    g_autoptr(GPtrArray) names = bpf_fds_names(fds, "");

    fds->pin = pin;
    for (guint i = 0; i < names->len; i++)
        if (!pin_put(pin, names->pdata[i], bpf_fds_get(fds, names->pdata[i])))
            return fail(error, "cannot pin the capture in %s: %s", pin_path(pin),
                        g_strerror(errno));
    return true;
}

bool bpf_fds_adopt(struct bpf_fds *fds, const struct pin *pin, GError **error)
{
    g_autoptr(GPtrArray) names = pin_names(pin);

    for (guint i = 0; i < names->len; i++)
        if (bpf_fds_put(fds, names->pdata[i], pin_get(pin, names->pdata[i])) < 0 && errno != ENOENT)
            return fail(error,
                        "cannot take up the capture in %s: %s; run this as the user who started it",
                        pin_path(pin), g_strerror(errno));
    fds->pin = pin;
    return true;
}
