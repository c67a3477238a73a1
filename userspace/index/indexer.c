#include "index/indexer.h"
#include "base/times.h"
#include "capture/kernel_code.h"
#include "hash.h"
#include "stack.h"

#define FIRST_RETRY (100 * MILLISECOND)
#define LAST_RETRY HOUR
/* A process that lives for milliseconds is often gone before its file has been opened. */
#define QUICK_RETRIES 32
#define MOST_RECORDS 16384
/* Of indexes that are held because the cache could not take them. */
#define MOST_HELD (64 * MIB)

/* A file that is wanted, and is not in the cache. */
struct record {
    uint64_t id;
    bool pending;
    uint32_t misses; /* in a row */
    int64_t retry_at, patience;
    GBytes *held;
};

struct library {
    struct cache *cache;
    struct jobs *jobs;
    uint64_t boot, kernel;
    GHashTable *records; /* by ID */
    GHashTable *open;    /* of struct index, by ID */
    size_t held_bytes;
};

static void record_free(void *item)
{
    struct record *record = item;

    g_clear_pointer(&record->held, g_bytes_unref);
    g_free(record);
}

static gboolean record_is_settled(G_GNUC_UNUSED void *id, void *record, G_GNUC_UNUSED void *context)
{
    return !((struct record *)record)->pending;
}

static void library_forget_if_full(struct library *library)
{
    if (g_hash_table_size(library->records) >= MOST_RECORDS || library->held_bytes > MOST_HELD) {
        g_hash_table_foreach_remove(library->records, record_is_settled, NULL);
        library->held_bytes = 0;
    }
}

static void record_fail(struct record *record, enum outcome outcome)
{
    record->pending = false;
    record->misses = outcome == OUTCOME_MISSING ? record->misses + 1 : 0;
    if (outcome == OUTCOME_UNCHANGED ||
        (record->misses && (record->misses <= QUICK_RETRIES || file_is_jit(record->id))))
        return;
    record->patience = outcome == OUTCOME_STUCK
                           ? LAST_RETRY
                           : CLAMP(4 * record->patience, FIRST_RETRY, LAST_RETRY);
    record->retry_at = when_now(CLOCK_MONOTONIC) + record->patience;
}

static void library_take(void *context, const struct job_result *result)
{
    struct library *library = context;
    struct record *record = g_hash_table_lookup(library->records, &result->id);
    struct index *index = result->index ? index_open(result->index, result->id) : NULL;

    if (!index) {
        record_fail(record, result->outcome);
        return;
    }
    index_close(index);
    g_hash_table_remove(library->open, &result->id);
    if (library->cache && cache_put(library->cache, result->id, result->index)) {
        g_hash_table_remove(library->records, &result->id);
        return;
    }
    library_forget_if_full(library);
    g_clear_pointer(&record->held, g_bytes_unref);
    record->held = g_bytes_ref(result->index);
    record->misses = 0;
    record->pending = false;
    library->held_bytes += g_bytes_get_size(record->held);
}

static void open_index_close(void *index)
{
    index_close(index);
}

struct library *library_new(struct cache *cache, struct verifier verifier, uint64_t boot,
                            GError **error)
{
    struct library *library = g_new0(struct library, 1);

    library->cache = cache;
    library->boot = boot;
    library->records = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, record_free);
    library->open = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, open_index_close);
    library->jobs = jobs_new(verifier, library_take, library, error);
    if (!library->jobs)
        g_clear_pointer(&library, library_free);
    return library;
}

void library_free(struct library *library)
{
    g_clear_pointer(&library->jobs, jobs_free);
    g_clear_pointer(&library->cache, cache_close);
    g_hash_table_unref(library->open);
    g_hash_table_unref(library->records);
    g_free(library);
}

struct jobs *library_jobs(const struct library *library)
{
    return library->jobs;
}

static const struct index *library_get(struct library *library, uint64_t id)
{
    const struct record *record = g_hash_table_lookup(library->records, &id);
    struct index *index = g_hash_table_lookup(library->open, &id);

    if (index)
        return index;
    if (record && record->held)
        index = index_open(record->held, id);
    else if (library->cache)
        index = cache_get(library->cache, id);
    if (index)
        g_hash_table_insert(library->open, (void *)&index->header->id, index);
    return index;
}

static void library_want(struct library *library, enum subject subject,
                         const struct sighting *sighting)
{
    const struct index *index = library_get(library, sighting->id);
    const struct errand errand = {subject, *sighting, index ? index->header->stamp : 0};

    if (index && subject != SUBJECT_JIT)
        return;
    library_forget_if_full(library);

    struct record *record = g_hash_table_lookup(library->records, &sighting->id);
    if (!record && g_hash_table_size(library->records) < MOST_RECORDS) {
        record = g_new0(struct record, 1);
        record->id = sighting->id;
        g_hash_table_insert(library->records, &record->id, record);
    }
    if (record && !record->pending && when_now(CLOCK_MONOTONIC) >= record->retry_at) {
        record->pending = true;
        jobs_add(library->jobs, &errand);
    }
}

void library_want_file(struct library *library, const struct sighting *sighting)
{
    library_want(library, file_is_jit(sighting->id) ? SUBJECT_JIT : SUBJECT_FILE, sighting);
}

static uint64_t vdso_id(const struct library *library)
{
    return hash_mix(library->boot, FILE_VDSO);
}

void library_want_kernel(struct library *library)
{
    library->kernel = hash_mix(library->boot, ~generated_newest_module());
    library_want(library, SUBJECT_KERNEL, &(struct sighting){.id = library->kernel});
    library_want(library, SUBJECT_VDSO, &(struct sighting){.id = vdso_id(library)});
}

const struct index *library_file(struct library *library, uint64_t file)
{
    return library_get(library, file == FILE_VDSO ? vdso_id(library) : file);
}

bool library_is_indexing(const struct library *library, uint64_t file)
{
    const uint64_t id = file == FILE_VDSO ? vdso_id(library) : file;
    const struct record *record = g_hash_table_lookup(library->records, &id);

    return record && record->pending;
}

bool library_was_missing(const struct library *library, uint64_t file)
{
    const struct record *record = g_hash_table_lookup(library->records, &file);

    return record && record->misses;
}

bool library_wants_witness(const struct library *library, uint64_t file)
{
    const struct record *record = g_hash_table_lookup(library->records, &file);

    return record && record->misses && when_now(CLOCK_MONOTONIC) >= record->retry_at;
}

const struct index *library_kernel(struct library *library)
{
    return library_get(library, library->kernel);
}

void library_release(struct library *library)
{
    g_hash_table_remove_all(library->open);
}
