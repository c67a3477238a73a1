#include "index/cache.h"
#include "base/directories.h"
#include "base/error.h"
#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define ENDING ".index"
#define ID_DIGITS 16
#define NAME_BYTES (ID_DIGITS + sizeof(ENDING))
#define BLOCK (4 * KIB)
/* A file's modification time stands for its last use, to within this. */
#define USE_SECONDS 3600
#define UNMEASURED (-1)

struct cache {
    int directory;
    int64_t bytes, most_bytes;
};

struct cached {
    int64_t used, bytes;
    char name[NAME_BYTES];
};

struct cache *cache_open(const char *path, int64_t most_bytes, GError **error)
{
    const struct cache cache = {directory_open_writable(path, 0700), UNMEASURED, most_bytes};

    if (cache.directory >= 0)
        return g_memdup2(&cache, sizeof(cache));
    (void)fail(error,
               "cannot write to the cache %s: %s; choose another with --cache, or fix its "
               "permissions",
               path, directory_problem(errno));
    return NULL;
}

void cache_close(struct cache *cache)
{
    close(cache->directory);
    g_free(cache);
}

static void name_format(char *name, uint64_t id)
{
    g_snprintf(name, NAME_BYTES, "%016" PRIx64 ENDING, id);
}

struct index *cache_get(struct cache *cache, uint64_t id)
{
    char name[NAME_BYTES];
    struct stat status;

    name_format(name, id);
    auto_close int fd =
        openat(cache->directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        (status.st_mode & (S_IWGRP | S_IWOTH)))
        return NULL;
    if (time(NULL) - status.st_mtime > USE_SECONDS)
        futimens(fd, NULL);

    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, FALSE, NULL);
    g_autoptr(GBytes) bytes = mapped ? g_mapped_file_get_bytes(mapped) : NULL;
    return bytes ? index_open(bytes, id) : NULL;
}

static int cached_compare(const void *a, const void *b)
{
    const struct cached *left = a, *right = b;

    return (left->used > right->used) - (left->used < right->used);
}

static int64_t blocks(int64_t bytes)
{
    return (bytes + BLOCK - 1) / BLOCK * BLOCK;
}

/* Lists the indexes, oldest first, and removes what killed writers left behind. */
static GArray *cache_list(struct cache *cache)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct cached));
    DIR *listing = fdopendir(openat(cache->directory, ".", O_RDONLY | O_CLOEXEC));
    struct stat status;

    cache->bytes = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *name = entry->d_name;

        if (fstatat(cache->directory, name, &status, AT_SYMLINK_NOFOLLOW))
            continue;
        if (g_str_has_suffix(name, FILE_TEMPORARY) && time(NULL) - status.st_mtime > USE_SECONDS)
            unlinkat(cache->directory, name, 0);
        if (strspn(name, "0123456789abcdef") == ID_DIGITS &&
            g_str_equal(name + ID_DIGITS, ENDING)) {
            struct cached cached = {.used = status.st_mtime * SECOND + status.st_mtim.tv_nsec,
                                    .bytes = blocks(status.st_size)};

            g_strlcpy(cached.name, name, sizeof(cached.name));
            g_array_append_val(all, cached);
            cache->bytes += cached.bytes;
        }
    }
    if (listing)
        closedir(listing);
    g_array_sort(all, cached_compare);
    return all;
}

/* Frees a quarter when it must, so that a full cache is not listed for every new file. */
static void cache_make_room(struct cache *cache, int64_t bytes)
{
    if (cache->bytes != UNMEASURED && cache->bytes + bytes <= cache->most_bytes)
        return;
    g_autoptr(GArray) all = cache_list(cache);
    if (cache->bytes + bytes <= cache->most_bytes)
        return;
    for (guint i = 0; i < all->len && cache->bytes + bytes > cache->most_bytes / 4 * 3; i++) {
        const struct cached *cached = &g_array_index(all, struct cached, i);

        unlinkat(cache->directory, cached->name, 0);
        cache->bytes -= cached->bytes;
    }
}

bool cache_put(struct cache *cache, uint64_t id, GBytes *index)
{
    /* It need not be durable: IDs are new after a reboot. */
    const struct file_attributes attributes = {.mode = 0600};
    const int64_t bytes = blocks((int64_t)g_bytes_get_size(index));
    char name[NAME_BYTES];

    if (bytes > cache->most_bytes)
        return false;
    name_format(name, id);
    cache_make_room(cache, bytes);
    cache->bytes += bytes;
    return file_replace(cache->directory, name, index, &attributes);
}
