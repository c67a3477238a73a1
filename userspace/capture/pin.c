#include "capture/pin.h"

#include "base/directories.h"
#include "base/error.h"
#include "base/files.h"
#include "capture/description.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Every version must keep to these two, so that any can clear up after another. */
#define PREFIX "aggprof_"
#define SEAL_NAME "layout"
#define SEAL PREFIX SEAL_NAME /* a symbolic link, the only way to keep text in bpffs */

struct pin {
    const char *path;
    int directory; /* -1 if there is none */
};

bool pin_is_possible(const char *path, GError **error)
{
    g_autofree char *existing = path_nearest_existing(path);
    struct statfs system;

    if (statfs(existing, &system))
        return fail(error, "cannot pin in %s: %s; run this as root", path, g_strerror(errno));
    return system.f_type == BPF_FS_MAGIC ||
           fail(error,
                "cannot pin in %s: it is not in a BPF file system; run mount -t bpf bpf "
                "/sys/fs/bpf, or choose another place with --pin",
                path);
}

/* Anyone may make things in a bpffs that has the default mode, and maps decide what root reads. */
static bool pin_is_ours(const struct pin *pin, GError **error)
{
    g_autoptr(GPtrArray) names = pin_names(pin);
    struct stat status;
    bool ours = !fstat(pin->directory, &status) && (!status.st_uid || status.st_uid == geteuid());

    g_ptr_array_add(names, g_strdup(SEAL_NAME));
    for (guint i = 0; ours && i < names->len; i++) {
        g_autofree char *entry = g_strconcat(PREFIX, names->pdata[i], NULL);

        ours = fstatat(pin->directory, entry, &status, AT_SYMLINK_NOFOLLOW) ||
               status.st_uid == geteuid();
    }
    return ours || fail(error,
                        "cannot use the pin %s: it belongs to user %u; run this as that user, "
                        "or choose another with --pin",
                        pin->path, status.st_uid);
}

static bool pin_lock(const struct pin *pin, GError **error)
{
    const bool locked = !flock(pin->directory, LOCK_EX | LOCK_NB);
    struct stat status;

    /* One that has no links left was removed by the process that had the lock. */
    if (locked && !fstat(pin->directory, &status) && status.st_nlink)
        return true;
    return fail_busy(error,
                     "cannot lock the pin %s: another aggprof is using it; nothing is lost, so "
                     "try again when that one has ended",
                     pin->path);
}

struct pin *pin_open(const char *path, enum pin_access access, GError **error)
{
    g_autoptr(pin_t) pin = g_memdup2(&(struct pin){path, -1}, sizeof(*pin));

    if (access == PIN_CREATE && !pin_is_possible(path, error))
        return NULL;
    pin->directory = directory_open(path, access == PIN_CREATE ? 0700 : 0);
    if (pin->directory < 0 && errno == ENOENT && access != PIN_CREATE)
        return g_steal_pointer(&pin);
    if (pin->directory < 0) {
        (void)fail(error,
                   "cannot open the pin %s: %s; run this as root, or choose another with --pin",
                   path, directory_problem(errno));
        return NULL;
    }
    if (access != PIN_LOOK && !pin_is_possible(path, error))
        return NULL;
    if (!pin_is_ours(pin, error))
        return NULL;
    if (access != PIN_LOOK && !pin_lock(pin, error))
        return NULL;
    return g_steal_pointer(&pin);
}

void pin_close(struct pin *pin)
{
    descriptor_close(&pin->directory);
    g_free(pin);
}

const char *pin_path(const struct pin *pin)
{
    return pin->path;
}

enum pin_state pin_state(const struct pin *pin)
{
    g_autofree char *ours = description_layout();
    char theirs[64] = {0};

    if (pin->directory < 0 || readlinkat(pin->directory, SEAL, theirs, sizeof(theirs) - 1) < 0)
        return PIN_EMPTY;
    return g_str_equal(ours, theirs) ? PIN_CURRENT : PIN_OTHER_LAYOUT;
}

bool pin_seal(const struct pin *pin, GError **error)
{
    g_autofree char *layout = description_layout();

    return !symlinkat(layout, pin->directory, SEAL) ||
           fail(error, "cannot pin the capture in %s: %s", pin->path, g_strerror(errno));
}

void pin_clear(const struct pin *pin, bool remove)
{
    g_autoptr(GPtrArray) names = pin_names(pin);

    if (pin->directory < 0)
        return;
    unlinkat(pin->directory, SEAL, 0);
    for (guint i = 0; i < names->len; i++)
        pin_drop(pin, names->pdata[i]);
    if (remove)
        rmdir(pin->path);
}

static char *object_path(const struct pin *pin, const char *name)
{
    return g_strdup_printf("/proc/self/fd/%d/" PREFIX "%s", pin->directory, name);
}

bool pin_put(const struct pin *pin, const char *name, int fd)
{
    g_autofree char *path = object_path(pin, name);

    return !bpf_obj_pin(fd, path);
}

int pin_get(const struct pin *pin, const char *name)
{
    g_autofree char *path = object_path(pin, name);

    return bpf_obj_get(path);
}

void pin_drop(const struct pin *pin, const char *name)
{
    g_autofree char *path = object_path(pin, name);

    unlink(path);
}

GPtrArray *pin_names(const struct pin *pin)
{
    g_autoptr(GPtrArray) entries = pin->directory < 0 ? NULL : directory_list(pin->directory);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; entries && i < entries->len; i++) {
        const char *name = ((const struct directory_entry *)entries->pdata[i])->name;

        if (g_str_has_prefix(name, PREFIX) && !g_str_equal(name, SEAL))
            g_ptr_array_add(names, g_strdup(name + strlen(PREFIX)));
    }
    return names;
}
