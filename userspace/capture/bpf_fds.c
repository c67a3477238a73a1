#include "capture/bpf_fds.h"

#include "base/error.h"
#include "base/files.h"

#include <errno.h>
#include <unistd.h>

struct holding {
    GHashTable *fds;
    const struct pin *pin; /* or NULL */
};

static void fd_close(void *fd)
{
    close(GPOINTER_TO_INT(fd));
}

struct holding *holding_new(void)
{
    const struct holding holding = {
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, fd_close), NULL};

    return g_memdup2(&holding, sizeof(holding));
}

void holding_free(struct holding *holding)
{
    g_hash_table_unref(holding->fds);
    g_free(holding);
}

int holding_put(struct holding *holding, const char *name, int fd)
{
    if (fd >= 0 && holding->pin && !pin_put(holding->pin, name, fd))
        descriptor_close(&fd);
    if (fd < 0)
        return -1;
    g_hash_table_insert(holding->fds, g_strdup(name), GINT_TO_POINTER(fd));
    return fd;
}

int holding_get(const struct holding *holding, const char *name)
{
    void *fd;

    return g_hash_table_lookup_extended(holding->fds, name, NULL, &fd) ? GPOINTER_TO_INT(fd) : -1;
}

void holding_drop(struct holding *holding, const char *name)
{
    if (holding->pin)
        pin_drop(holding->pin, name);
    g_hash_table_remove(holding->fds, name);
}

GPtrArray *holding_names(const struct holding *holding, const char *prefix)
{
    GPtrArray *names = g_ptr_array_new();
    GHashTableIter each;
    void *name;

    for (g_hash_table_iter_init(&each, holding->fds); g_hash_table_iter_next(&each, &name, NULL);)
        if (g_str_has_prefix(name, prefix))
            g_ptr_array_add(names, name);
    return names;
}

bool holding_pin(struct holding *holding, const struct pin *pin, GError **error)
{
    g_autoptr(GPtrArray) names = holding_names(holding, "");

    holding->pin = pin;
    for (guint i = 0; i < names->len; i++)
        if (!pin_put(pin, names->pdata[i], holding_get(holding, names->pdata[i])))
            return fail(error, "cannot pin the capture in %s: %s", pin_path(pin),
                        g_strerror(errno));
    return true;
}

bool holding_adopt(struct holding *holding, const struct pin *pin, GError **error)
{
    g_autoptr(GPtrArray) names = pin_names(pin);

    for (guint i = 0; i < names->len; i++)
        if (holding_put(holding, names->pdata[i], pin_get(pin, names->pdata[i])) < 0 &&
            errno != ENOENT)
            return fail(error,
                        "cannot take up the capture in %s: %s; run this as the user who started it",
                        pin_path(pin), g_strerror(errno));
    holding->pin = pin;
    return true;
}
