#include "index/cache.h"
#include "base/compare.h"
#include "base/directories.h"
#include "base/error.h"
#include "base/files.h"
#include "hash.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>
#include <zlib.h>

#define ENDING ".index"
#define ID_DIGITS 16
#define NAME_BYTES (ID_DIGITS + sizeof(ENDING))
#define BLOCK (4 * KIB)
/* A file's modification time stands for its last use, to within this. */
#define USE_SECONDS 3600
#define UNMEASURED (-1)
#define DIRECTORY_MODE 0700

#define MOST_VERIFIED 16384

/* An entry is an index, and then its CRC-32 in this. */
typedef uint64_t checksum_t;

struct cache {
    const char *path;
    int directory;
    int64_t bytes, most_bytes;
    GHashTable
        *verified; /* entries whose checksum held, by a hash of their ID, inode and change time */
};

struct cached {
    int64_t used, bytes;
    char name[NAME_BYTES];
};

struct cache *cache_open(const char *path, int64_t most_bytes, GError **error)
{
    const int directory = directory_open_writable(path, DIRECTORY_MODE);

    if (directory >= 0)
        return g_memdup2(
            &(struct cache){path, directory, UNMEASURED, most_bytes, g_hash_table_new(NULL, NULL)},
            sizeof(struct cache));
    (void)fail(error,
               "cannot write to the cache %s: %s; choose another with --cache, or fix its "
               "permissions",
               path, directory_problem(errno));
    return NULL;
}

void cache_close(struct cache *cache)
{
    descriptor_close(&cache->directory);
    g_hash_table_unref(cache->verified);
    g_free(cache);
}

const char *cache_path(const struct cache *cache)
{
    return cache->path;
}

/* Returns false with errno set. */
static bool cache_follow_path(struct cache *cache)
{
    if (directory_is_at(cache->directory, cache->path))
        return true;
    descriptor_close(&cache->directory);
    cache->directory = directory_open(cache->path, DIRECTORY_MODE);
    cache->bytes = UNMEASURED;
    return cache->directory >= 0;
}

/* Reading all of an entry for every window would cost more than the rest of the loop. */
static bool entry_is_intact(struct cache *cache, uint64_t id, const struct stat *status,
                            GBytes *entry)
{
    size_t size;
    const uint8_t *data = g_bytes_get_data(entry, &size);
    void *version = GSIZE_TO_POINTER(hash_mix(hash_mix(id, status->st_ino),
                                              status->st_ctime * SECOND + status->st_ctim.tv_nsec));
    checksum_t checksum;

    if (size < sizeof(checksum))
        return false;
    if (g_hash_table_contains(cache->verified, version))
        return true;
    memcpy(&checksum, data + size - sizeof(checksum), sizeof(checksum));
    if (checksum != crc32_z(0, data, size - sizeof(checksum)))
        return false;
    if (g_hash_table_size(cache->verified) >= MOST_VERIFIED)
        g_hash_table_remove_all(cache->verified);
    g_hash_table_add(cache->verified, version);
    return true;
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
    g_autoptr(GBytes) entry = mapped ? g_mapped_file_get_bytes(mapped) : NULL;

    if (!entry || !entry_is_intact(cache, id, &status, entry))
        return NULL;
    g_autoptr(GBytes) bytes =
        g_bytes_new_from_bytes(entry, 0, g_bytes_get_size(entry) - sizeof(checksum_t));

    return index_open(bytes, id);
}

static int cached_compare(const void *a, const void *b)
{
    const struct cached *left = a, *right = b;

    return COMPARE(left->used, right->used);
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

GArray *cache_runtimes(struct cache *cache, uint64_t boot)
{
    g_autoptr(GArray) all = cache_list(cache);
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct index_header header;

    for (guint i = all->len; i-- > 0;) {
        auto_close int fd = openat(cache->directory, g_array_index(all, struct cached, i).name,
                                   O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

        if (read(fd, &header, sizeof(header)) == sizeof(header) && header.magic == INDEX_MAGIC &&
            header.stamp == boot && header.bytes[SECTION_RUNTIME])
            g_array_append_val(ids, header.id);
    }
    return ids;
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

bool cache_put(struct cache *cache, uint64_t id, GBytes *index, GError **error)
{
    /* It need not be durable: IDs are new after a reboot. */
    const struct file_attributes attributes = {.mode = 0600};
    size_t size;
    const uint8_t *data = g_bytes_get_data(index, &size);
    const checksum_t checksum = crc32_z(0, data, size);
    const int64_t bytes = blocks((int64_t)(size + sizeof(checksum)));
    char name[NAME_BYTES];

    if (bytes > cache->most_bytes)
        return fail(error, "an index is larger than all of it; raise --cache-size");
    if (!cache_follow_path(cache))
        return fail(error, "%s", directory_problem(errno));
    name_format(name, id);
    cache_make_room(cache, bytes);
    if (!file_replace_parts(
            cache->directory, name,
            (struct iovec[]){{(void *)data, size}, {(void *)&checksum, sizeof(checksum)}}, 2,
            &attributes))
        return fail(error, "%s", g_strerror(errno));
    cache->bytes += bytes;
    return true;
}
