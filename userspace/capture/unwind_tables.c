#include "capture/unwind_tables.h"
#include "base/error.h"
#include "base/files.h"
#include "base/times.h"
#include "base/units.h"
#include "capture/handle.h"
#include "capture/sides.h"
#include "hash.h"
#include "stack.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

#define FILES_BYTES (KNOWN_FILES * sizeof(struct known_file))
#define MOST_TABLES (KNOWN_FILES / 4)
#define UNUSED_FOR (10 * MINUTE)

struct loaded {
    uint64_t id;
    uint32_t first, count;
    int64_t used;
};

struct known {
    struct known_file *files;
    uint32_t file_count;
    GHashTable *tables; /* of struct loaded, by ID */
    GList *by_row;      /* the same, in the order of their rows */
};

static int loaded_compare(const void *a, const void *b)
{
    const struct loaded *left = a, *right = b;

    return left->first != right->first ? (left->first > right->first) - (left->first < right->first)
                                       : !!left->count - !!right->count;
}

static void known_take_up(struct known *known, const struct known_file *file)
{
    const uint32_t count = (uint32_t)file->table;
    const struct loaded loaded = {file->id, count ? file->table >> 32 : 0, count, file->used};

    known->file_count++;
    if (!file->table || (file->table & TABLE_WITNESS) || file_is_jit(file->id))
        return;
    struct loaded *kept = g_memdup2(&loaded, sizeof(loaded));

    g_hash_table_insert(known->tables, &kept->id, kept);
    known->by_row = g_list_prepend(known->by_row, kept);
}

struct known *known_open(struct capture *capture, GError **error)
{
    struct known_file *files =
        capture_map(MAP(capture, known_files), 0, FILES_BYTES, PROT_READ | PROT_WRITE);

    if (!files) {
        (void)fail(error, "cannot map the BPF maps: %s", g_strerror(errno));
        return NULL;
    }
    struct known *known = g_new0(struct known, 1);

    known->files = files;
    known->tables = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    for (uint32_t i = 0; i < KNOWN_FILES; i++)
        if (files[i].id && !g_hash_table_contains(known->tables, &files[i].id))
            known_take_up(known, &files[i]);
    known->by_row = g_list_sort(known->by_row, loaded_compare);
    return known;
}

void known_set_room(struct capture *capture, uint64_t room)
{
    capture->state->chunk_limit = MIN(room / (sizeof(struct unwind_chunk) + 8 * KIB), CHUNKS);
}

void known_free(struct known *known)
{
    capture_unmap(known->files, FILES_BYTES);
    g_list_free(known->by_row);
    g_hash_table_unref(known->tables);
    g_free(known);
}

/* The slot that has the ID, or the free one where it belongs; or NULL. */
static struct known_file *known_slot(const struct known *known, uint64_t id)
{
    for (uint32_t attempt = 0; attempt < HASH_PROBES; attempt++) {
        struct known_file *slot = &known->files[hash_slot(id, attempt, KNOWN_FILES)];

        if (slot->id == id || !slot->id)
            return slot;
    }
    return NULL;
}

static void known_publish(struct known *known, uint64_t id, uint64_t table)
{
    struct known_file *slot = known_slot(known, id);

    if (slot) {
        const struct loaded *loaded = g_hash_table_lookup(known->tables, &id);

        known->file_count += !slot->id;
        slot->used = loaded ? loaded->used : 0;
        __atomic_store_n(&slot->table, table, __ATOMIC_RELEASE);
        __atomic_store_n(&slot->id, id, __ATOMIC_RELEASE);
    }
}

static uint64_t loaded_table(const struct loaded *loaded)
{
    return loaded->count ? (uint64_t)loaded->first << 32 | loaded->count : TABLE_EMPTY;
}

/* Leaves only the files that have tables. The others will each ring the bell once more. */
static void known_rebuild(struct known *known)
{
    for (uint32_t i = 0; i < KNOWN_FILES; i++)
        __atomic_store_n(&known->files[i].id, 0, __ATOMIC_RELEASE);
    known->file_count = 0;
    for (const GList *each = known->by_row; each; each = each->next)
        known_publish(known, ((const struct loaded *)each->data)->id, loaded_table(each->data));
}

bool capture_know_file(struct capture *capture, uint64_t id)
{
    struct known *known = capture->known;
    struct loaded *loaded = g_hash_table_lookup(known->tables, &id);
    struct known_file *slot = known_slot(known, id);

    if (loaded)
        loaded->used = time_now(CLOCK_MONOTONIC);
    if (loaded && slot)
        slot->used = loaded->used;
    if (slot && slot->id)
        return false;
    if (known->file_count >= KNOWN_FILES / 2)
        known_rebuild(known);
    known_publish(known, id, loaded ? loaded_table(loaded) : 0);
    return true;
}

bool capture_has_table(const struct capture *capture, uint64_t id)
{
    return g_hash_table_contains(capture->known->tables, &id);
}

void capture_note_map(struct capture *capture, uint64_t id, bool found)
{
    const struct known_file *slot = known_slot(capture->known, id);
    const bool was_missing = slot && slot->id && slot->table == TABLE_EMPTY;

    known_publish(capture->known, id, found ? 0 : TABLE_EMPTY);
    if (found && was_missing)
        __atomic_fetch_add(&capture->state->jit_maps_found, 1, __ATOMIC_SEQ_CST);
}

void capture_seek_witness(struct capture *capture, uint64_t id)
{
    known_publish(capture->known, id, TABLE_WITNESS);
}

uint32_t capture_take_witness(struct capture *capture, uint64_t id)
{
    const struct known_file *slot = known_slot(capture->known, id);
    const uint64_t table = slot && slot->id ? __atomic_load_n(&slot->table, __ATOMIC_ACQUIRE) : 0;

    if (table <= TABLE_WITNESS)
        return 0;
    known_publish(capture->known, id, 0);
    return (uint32_t)table;
}

static char *chunk_name(uint32_t index)
{
    return g_strdup_printf("map_chunk%u", index);
}

static void chunks_free_empty(struct capture *capture)
{
    struct known *known = capture->known;
    bool used[CHUNKS + 1] = {false};

    for (const GList *each = known->by_row; each; each = each->next) {
        const struct loaded *loaded = each->data;

        for (uint32_t row = loaded->first; row < loaded->first + loaded->count;
             row += CHUNK_ROWS - row % CHUNK_ROWS)
            used[row / CHUNK_ROWS] = true;
    }
    for (uint32_t i = 0; i < capture->state->chunk_limit; i++) {
        g_autofree char *name = chunk_name(i);

        if (!used[i] && bpf_fds_get(capture->fds, name) >= 0) {
            bpf_fds_drop(capture->fds, name);
            bpf_map_delete_elem(MAP(capture, chunks), &i);
        }
    }
}

/* Returns whether there were any. The vDSO is never sighted, and stays. */
static bool tables_evict(struct capture *capture, int64_t unused_since)
{
    struct known *known = capture->known;
    const guint before = g_hash_table_size(known->tables);

    for (GList *each = known->by_row, *next; each; each = next) {
        const struct loaded *loaded = each->data;

        next = each->next;
        if (loaded->used < unused_since && loaded->id != FILE_VDSO) {
            known->by_row = g_list_delete_link(known->by_row, each);
            g_hash_table_remove(known->tables, &loaded->id);
        }
    }
    if (g_hash_table_size(known->tables) == before)
        return false;
    known_rebuild(known);
    sides_await_programs(capture, NULL); /* one may be in the middle of those rows */
    return true;
}

void capture_evict_unused(struct capture *capture)
{
    __s64 *times = capture->state->sweeps_of_tables;

    times[0] = times[1];
    times[1] = time_now(CLOCK_MONOTONIC);
    if (tables_evict(capture, MIN(times[1] - UNUSED_FOR, times[0])))
        chunks_free_empty(capture);
}

/* The first gap that is large enough. `after` is then the table that follows it. */
static bool rows_find(const struct capture *capture, size_t count, uint32_t *first, GList **after)
{
    const struct known *known = capture->known;

    *first = 0;
    for (*after = known->by_row; *after; *after = (*after)->next) {
        const struct loaded *loaded = (*after)->data;

        if (loaded->first - *first >= count)
            break;
        *first = loaded->first + loaded->count;
    }
    return g_hash_table_size(known->tables) < MOST_TABLES &&
           *first + count <= (uint64_t)capture->state->chunk_limit * CHUNK_ROWS;
}

static int chunk_fd(const struct capture *capture, uint32_t index)
{
    g_autofree char *name = chunk_name(index);

    return bpf_fds_get(capture->fds, name);
}

/* Makes those that are missing. All go in at once, as each update waits for running programs. */
static void chunks_add(struct capture *capture, uint32_t first, uint32_t last)
{
    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
    uint32_t indexes[CHUNKS], made = 0;
    int fds[CHUNKS];

    for (uint32_t index = first; index <= last; index++) {
        if (chunk_fd(capture, index) >= 0)
            continue;
        indexes[made] = index;
        fds[made] = bpf_map_create(BPF_MAP_TYPE_ARRAY, "aggprof_unwind", sizeof(uint32_t),
                                   sizeof(struct unwind_chunk), 1, &options);
        made += fds[made] >= 0;
    }
    uint32_t count = made;
    const bool added =
        made && !bpf_map_update_batch(MAP(capture, chunks), indexes, fds, &count, NULL);

    for (uint32_t i = 0; i < made; i++) {
        g_autofree char *name = chunk_name(indexes[i]);

        if (!added)
            descriptor_close(&fds[i]);
        bpf_fds_put(capture->fds, name, fds[i]);
    }
}

static bool rows_write(struct capture *capture, uint32_t first, const struct unwind_row *rows,
                       size_t count)
{
    if (count)
        chunks_add(capture, first / CHUNK_ROWS, (first + count - 1) / CHUNK_ROWS);
    for (size_t done = 0, part; done < count; done += part) {
        const uint32_t at = first + done;
        const int fd = chunk_fd(capture, at / CHUNK_ROWS);
        struct unwind_chunk *chunk =
            mmap(NULL, sizeof(*chunk), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

        if (chunk == MAP_FAILED)
            return false;
        part = MIN(count - done, CHUNK_ROWS - at % CHUNK_ROWS);
        memcpy(&chunk->rows[at % CHUNK_ROWS], rows + done, part * sizeof(*rows));
        munmap(chunk, sizeof(*chunk));
    }
    return true;
}

void capture_load_table(struct capture *capture, uint64_t id, const struct unwind_row *rows,
                        size_t count)
{
    struct known *known = capture->known;
    struct loaded loaded = {id, 0, count, time_now(CLOCK_MONOTONIC)};
    GList *after;

    if (capture_has_table(capture, id) ||
        count > (uint64_t)capture->state->chunk_limit * CHUNK_ROWS)
        return;
    /* Use is noted at cuts, so a table that was not noted at the last one went a window unused. */
    if (!rows_find(capture, count, &loaded.first, &after) &&
        !(tables_evict(capture, capture->state->sweeps_of_tables[0]) &&
          rows_find(capture, count, &loaded.first, &after)))
        return;
    if (!rows_write(capture, loaded.first, rows, count))
        return;
    struct loaded *kept = g_memdup2(&loaded, sizeof(loaded));
    g_hash_table_insert(known->tables, &kept->id, kept);
    known->by_row = g_list_insert_before(known->by_row, after, kept);
    known_publish(known, id, loaded_table(kept));
}
