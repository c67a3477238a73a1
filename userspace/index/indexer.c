#include "index/indexer.h"
#include "base/error.h"
#include "base/times.h"
#include "host/modules.h"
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
    bool pending, is_process;
    uint32_t misses; /* in a row */
    int64_t retry_at, backoff;
    GBytes *held;
};

struct indexer {
    struct cache *cache;
    struct jobs *jobs;
    uint64_t boot, kernel;
    GHashTable *records; /* by ID */
    GHashTable *open;    /* of struct index, by ID */
    size_t held_bytes;
    struct indexer_failures failures;
    bool expects_cache;              /* the vDSO's index has been there, and every window uses it */
    bool cache_failing, cache_works; /* the second is since the failures were last taken */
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

static void indexer_forget_if_full(struct indexer *indexer)
{
    if (g_hash_table_size(indexer->records) >= MOST_RECORDS || indexer->held_bytes > MOST_HELD) {
        g_hash_table_foreach_remove(indexer->records, record_is_settled, NULL);
        indexer->held_bytes = 0;
    }
}

static void record_fail(struct record *record, enum outcome outcome)
{
    record->pending = false;
    record->misses = outcome == OUTCOME_MISSING ? record->misses + 1 : 0;
    if (outcome == OUTCOME_UNCHANGED ||
        (record->misses && (record->misses <= QUICK_RETRIES || record->is_process)))
        return;
    record->backoff =
        outcome == OUTCOME_STUCK ? LAST_RETRY : CLAMP(4 * record->backoff, FIRST_RETRY, LAST_RETRY);
    record->retry_at = time_now(CLOCK_MONOTONIC) + record->backoff;
}

static bool indexer_store(struct indexer *indexer, const struct job_result *result)
{
    g_autoptr(GError) cause = NULL;
    const bool stored =
        indexer->cache && cache_put(indexer->cache, result->id, result->index, &cause);

    if (cause && !indexer->cache_failing)
        error_say("cannot write to the cache %s: %s. Indexes stay in memory for now, but programs "
                  "that are deleted may go without names",
                  cache_path(indexer->cache), cause->message);
    /* Small ones may still fit, so it is said again only after a window without a failure. */
    indexer->cache_failing |= cause != NULL;
    indexer->failures.caching += cause != NULL;
    indexer->cache_works |= stored;
    return stored;
}

static const struct index *indexer_get(struct indexer *indexer, uint64_t id)
{
    const struct record *record = g_hash_table_lookup(indexer->records, &id);
    struct index *index = g_hash_table_lookup(indexer->open, &id);

    if (index)
        return index;
    if (record && record->held)
        index = index_open(record->held, id);
    else if (indexer->cache)
        index = cache_get(indexer->cache, id);
    if (index)
        g_hash_table_insert(indexer->open, (void *)&index->header->id, index);
    return index;
}

static void indexer_take(void *context, const struct job_result *result)
{
    struct indexer *indexer = context;
    struct record *record = g_hash_table_lookup(indexer->records, &result->id);
    struct index *index = result->index ? index_open(result->index, result->id) : NULL;

    if (!index) {
        indexer->failures.indexing +=
            result->outcome != OUTCOME_MISSING && result->outcome != OUTCOME_UNCHANGED;
        record_fail(record, result->outcome);
        return;
    }
    index_close(index);
    g_hash_table_remove(indexer->open, &result->id);
    if (indexer_store(indexer, result)) {
        g_hash_table_remove(indexer->records, &result->id);
        /* Once it is open, the next entries cannot push it out before it has been used. */
        indexer_get(indexer, result->id);
        return;
    }
    indexer_forget_if_full(indexer);
    g_clear_pointer(&record->held, g_bytes_unref);
    record->held = g_bytes_ref(result->index);
    record->misses = 0;
    record->pending = false;
    indexer->held_bytes += g_bytes_get_size(record->held);
}

static void open_index_close(void *index)
{
    index_close(index);
}

struct indexer *indexer_new(struct cache *cache, struct file_matcher matcher, uint64_t boot,
                            GError **error)
{
    struct indexer *indexer = g_new0(struct indexer, 1);

    indexer->cache = cache;
    indexer->boot = boot;
    indexer->records = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, record_free);
    indexer->open = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, open_index_close);
    indexer->jobs = jobs_new(matcher, indexer_take, indexer, error);
    if (!indexer->jobs)
        g_clear_pointer(&indexer, indexer_free);
    return indexer;
}

void indexer_free(struct indexer *indexer)
{
    g_clear_pointer(&indexer->jobs, jobs_free);
    g_clear_pointer(&indexer->cache, cache_close);
    g_hash_table_unref(indexer->open);
    g_hash_table_unref(indexer->records);
    g_free(indexer);
}

void indexer_expect_cache(struct indexer *indexer)
{
    indexer->expects_cache = indexer->cache;
}

struct indexer_failures indexer_take_failures(struct indexer *indexer)
{
    const struct indexer_failures failures = indexer->failures;

    if (indexer->cache_works && !failures.caching)
        indexer->cache_failing = false;
    indexer->cache_works = false;
    indexer->failures = (struct indexer_failures){0};
    return failures;
}

struct jobs *indexer_jobs(const struct indexer *indexer)
{
    return indexer->jobs;
}

static void indexer_want(struct indexer *indexer, enum subject subject,
                         const struct sampled_file *sampled)
{
    const struct index *index = indexer_get(indexer, sampled->id);
    const struct index_request request = {
        .subject = subject,
        .sampled = *sampled,
        .stamp = subject != SUBJECT_JIT ? indexer->boot
                 : index                ? index->header->stamp
                                        : 0,
    };

    if (index && subject != SUBJECT_JIT)
        return;
    indexer_forget_if_full(indexer);

    struct record *record = g_hash_table_lookup(indexer->records, &sampled->id);
    if (!record && g_hash_table_size(indexer->records) < MOST_RECORDS) {
        record = g_new0(struct record, 1);
        record->id = sampled->id;
        record->is_process = sampled->is_process;
        g_hash_table_insert(indexer->records, &record->id, record);
    }
    if (record && record->pending && !sampled->is_ahead)
        jobs_hasten(indexer->jobs, sampled);
    if (record && !record->pending && time_now(CLOCK_MONOTONIC) >= record->retry_at) {
        record->pending = true;
        jobs_add(indexer->jobs, &request);
    }
}

void indexer_want_file(struct indexer *indexer, const struct sampled_file *sampled)
{
    indexer_want(indexer, sampled->is_process ? SUBJECT_JIT : SUBJECT_FILE, sampled);
}

uint64_t indexer_vdso_id(const struct indexer *indexer)
{
    return vdso_id(indexer->boot);
}

void indexer_want_kernel(struct indexer *indexer)
{
    if (indexer->expects_cache && !indexer_get(indexer, indexer_vdso_id(indexer)) &&
        !indexer_is_indexing(indexer, indexer_vdso_id(indexer)))
        error_say(
            "the cache %s has been emptied, or is too small (--cache-size). It is filled again, "
            "but programs that are gone by now go without names",
            cache_path(indexer->cache));
    indexer_expect_cache(indexer);
    indexer->kernel = hash_mix(indexer->boot, ~modules_newest());
    indexer_want(indexer, SUBJECT_KERNEL, &(struct sampled_file){.id = indexer->kernel});
    indexer_want(indexer, SUBJECT_VDSO, &(struct sampled_file){.id = indexer_vdso_id(indexer)});
}

const struct index *indexer_file(struct indexer *indexer, uint64_t file)
{
    return indexer_get(indexer, file);
}

bool indexer_is_indexing(const struct indexer *indexer, uint64_t file)
{
    const struct record *record = g_hash_table_lookup(indexer->records, &file);

    return record && record->pending;
}

bool indexer_was_missing(const struct indexer *indexer, uint64_t file)
{
    const struct record *record = g_hash_table_lookup(indexer->records, &file);

    return record && record->misses;
}

bool indexer_wants_process(const struct indexer *indexer, uint64_t file)
{
    const struct record *record = g_hash_table_lookup(indexer->records, &file);

    return record && record->misses && time_now(CLOCK_MONOTONIC) >= record->retry_at;
}

GArray *indexer_cached_runtimes(struct indexer *indexer)
{
    return indexer->cache ? cache_runtimes(indexer->cache, indexer->boot)
                          : g_array_new(FALSE, FALSE, sizeof(uint64_t));
}

const struct index *indexer_kernel(struct indexer *indexer)
{
    return indexer_get(indexer, indexer->kernel);
}

void indexer_release(struct indexer *indexer)
{
    g_hash_table_remove_all(indexer->open);
}
