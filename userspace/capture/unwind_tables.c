#include "capture/unwind_tables.h"
#include "base/compare.h"
#include "base/files.h"
#include "base/times.h"
#include "base/units.h"
#include "capture/file_records.h"
#include "capture/handle.h"
#include "capture/map_memory.h"
#include "capture/sides.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

/* Pruning keeps the files that have tables, and must leave their records uncrowded. */
#define MOST_TABLES (FILE_RECORDS / 4)
#define UNUSED_FOR (10 * MINUTE)

/* The words that one table takes. */
struct extent {
    uint32_t first, words, uses;
    struct file_record *record;
};

static int extent_compare(const void *a, const void *b)
{
    const struct extent *left = a, *right = b;

    return COMPARE(left->first, right->first);
}

/* Those of all loaded tables, in order. The records are the only account of them. */
static GArray *extents_list(const struct capture *capture)
{
    GArray *extents = g_array_new(FALSE, FALSE, sizeof(struct extent));

    for (uint32_t i = 0; i < FILE_RECORDS; i++) {
        struct file_record *record = record_table_at(&capture->files, i);

        if (record && record->unwind.bits) {
            const struct extent extent = {record->unwind.first, record->unwind_words, record->uses,
                                          record};

            g_array_append_val(extents, extent);
        }
    }
    g_array_sort(extents, extent_compare);
    return extents;
}

void unwind_tables_set_room(struct capture *capture, uint64_t room)
{
    capture->state->chunk_limit = MIN(room / (sizeof(struct unwind_chunk) + 8 * KIB), CHUNKS);
}

bool unwind_table_is_loaded(const struct capture *capture, uint64_t file)
{
    const struct file_record *record = record_table_find(&capture->files, file);

    return record && record->unwind.bits;
}

static char *chunk_name(uint32_t index)
{
    return g_strdup_printf("map_chunk%u", index);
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

static void chunks_free_empty(struct capture *capture)
{
    g_autoptr(GArray) extents = extents_list(capture);
    bool used[CHUNKS + 1] = {false};

    for (guint i = 0; i < extents->len; i++) {
        const struct extent *extent = &g_array_index(extents, struct extent, i);

        for (uint32_t word = extent->first; word < extent->first + extent->words;
             word += CHUNK_WORDS - word % CHUNK_WORDS)
            used[word / CHUNK_WORDS] = true;
    }
    for (uint32_t i = 0; i < capture->state->chunk_limit; i++) {
        g_autofree char *name = chunk_name(i);

        if (!used[i] && bpf_fds_get(capture->fds, name) >= 0) {
            bpf_fds_drop(capture->fds, name);
            bpf_map_delete_elem(MAP(capture, chunks), &i);
        }
    }
}

/* Returns whether there were any. */
static bool tables_evict(struct capture *capture, struct keeping keeping)
{
    bool any = false;

    for (uint32_t i = 0; i < FILE_RECORDS; i++) {
        const struct file_record *record = record_table_at(&capture->files, i);

        any |= record && record->unwind.bits && !file_record_is_kept(capture, record, keeping);
    }
    if (!any)
        return false;
    file_records_prune(capture, keeping);
    capture->free_words = (struct free_words){0};
    sides_await_programs(capture, NULL); /* one may be in the middle of such a table */
    return true;
}

void unwind_tables_evict_unused(struct capture *capture)
{
    __s64 *times = capture->state->evictions;

    file_records_age(capture);
    times[0] = times[1];
    times[1] = time_now(CLOCK_MONOTONIC);
    if (tables_evict(capture, (struct keeping){MIN(times[1] - UNUSED_FOR, times[0]), true}))
        chunks_free_empty(capture);
}

/* The first gap that is large enough. */
static struct free_words gap_search(const struct capture *capture, uint64_t words)
{
    g_autoptr(GArray) extents = extents_list(capture);
    struct free_words gap = {0, (uint64_t)capture->state->chunk_limit * CHUNK_WORDS,
                             MOST_TABLES - MIN(extents->len, MOST_TABLES)};

    for (guint i = 0; i < extents->len; i++) {
        const struct extent *extent = &g_array_index(extents, struct extent, i);

        if (!extent->words)
            continue;
        if (extent->first >= gap.first + words) {
            gap.end = extent->first;
            break;
        }
        gap.first = MAX(gap.first, extent->first + extent->words);
    }
    return gap;
}

/* Takes the words from the last gap, or else from a new one. */
static bool gap_take(struct capture *capture, uint64_t words, uint32_t *first)
{
    struct free_words *gap = &capture->free_words;

    if (!gap->tables || gap->first + words > gap->end)
        *gap = gap_search(capture, words);
    if (!gap->tables || gap->first + words > gap->end)
        return false;
    *first = gap->first;
    gap->first += words;
    gap->tables--;
    return true;
}

/*
 * Evicts the run of tables that has been used least, of those that leave enough room. They must
 * have had less than half the uses of the file that wants it, or two files would take turns.
 */
static bool tables_displace(struct capture *capture, uint64_t words, uint32_t uses)
{
    g_autoptr(GArray) array = extents_list(capture);
    const struct extent *extents = (const struct extent *)array->data;
    const uint64_t room = (uint64_t)capture->state->chunk_limit * CHUNK_WORDS;
    uint64_t least = uses / 2, sum = 0;
    guint best_first = 0, best_end = 0;

    for (guint first = 0, end = 0; first < array->len; sum -= extents[first++].uses) {
        const uint64_t from = first ? extents[first - 1].first + extents[first - 1].words : 0;

        while (end < array->len && (end <= first || extents[end].first < from + words))
            sum += extents[end++].uses;
        if (sum < least && from + words <= room) {
            least = sum;
            best_first = first;
            best_end = end;
        }
    }
    for (guint i = best_first; i < best_end; i++)
        __atomic_store_n(&extents[i].record->unwind.bits, 0, __ATOMIC_RELAXED);
    if (best_end)
        sides_await_programs(capture, NULL); /* one may be in the middle of such a table */
    return best_end;
}

/* Use is noted at cuts, so a table that was not noted at the last one went a window unused. */
static bool gap_make(struct capture *capture, uint64_t words, uint32_t uses, uint32_t *first)
{
    if (words > (uint64_t)capture->state->chunk_limit * CHUNK_WORDS)
        return false;
    if (gap_take(capture, words, first))
        return true;
    for (int runtimes = 1; runtimes >= 0; runtimes--)
        if (tables_evict(capture, (struct keeping){capture->state->evictions[0], runtimes}) &&
            gap_take(capture, words, first))
            return true;
    return tables_displace(capture, words, uses) && gap_take(capture, words, first);
}

static bool words_write(struct capture *capture, uint32_t first, const void *from, size_t count)
{
    const union unwind_word *words = from;

    for (size_t done = 0, part; done < count; done += part) {
        const uint32_t at = first + done;
        struct unwind_chunk *chunk = map_memory_open(chunk_fd(capture, at / CHUNK_WORDS), 0,
                                                     sizeof(*chunk), PROT_READ | PROT_WRITE);

        if (!chunk)
            return false;
        part = MIN(count - done, CHUNK_WORDS - at % CHUNK_WORDS);
        memcpy(&chunk->words[at % CHUNK_WORDS], words + done, part * sizeof(*words));
        map_memory_close(chunk, sizeof(*chunk));
    }
    return true;
}

/* A row must not lead into another file's table. */
static bool source_is_sound(const struct unwind_source *source)
{
    for (size_t i = 0; i < source->row_count; i++)
        if (source->rows[i].rule >= source->rule_count)
            return false;
    return true;
}

void unwind_table_load(struct capture *capture, uint64_t file, const struct unwind_source *source)
{
    const size_t rows = source->row_count, rule_words = rows ? source->rule_count * RULE_WORDS : 0;
    union unwind_table table = {.rows = rows};

    if (unwind_table_is_loaded(capture, file) || !source_is_sound(source))
        return;
    if (!gap_make(capture, rows + rule_words, file_record_uses(capture, file), &table.first))
        return;
    if (rows)
        chunks_add(capture, table.first / CHUNK_WORDS,
                   (table.first + rows + rule_words - 1) / CHUNK_WORDS);
    if (!words_write(capture, table.first, source->rows, rows))
        return;
    if (!words_write(capture, table.first + rows, source->rules, rule_words))
        return;
    struct file_record *record = file_record_get(capture, file);

    if (!record)
        return;
    record->unwind_words = rows + rule_words;
    record->used = time_now(CLOCK_MONOTONIC);
    /* Pairs with lookup_unwind_table, so that a program which finds the table finds all of it. */
    __atomic_store_n(&record->unwind.bits, (rows ? table : UNWIND_TABLE_EMPTY).bits,
                     __ATOMIC_RELEASE);
}
