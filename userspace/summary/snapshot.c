#include "summary/snapshot.h"
#include "stack.h"

#define COST_OF_A_PAGE 100 /* nanoseconds in the two hooks that each one passes */

struct counters snapshot_counters(const struct snapshot *snapshot, uint32_t profile)
{
    struct counters sum = {0};

    for (uint32_t cpu = 0; cpu < snapshot->layout.cpus; cpu++) {
        const struct counters *own = &snapshot->counters[cpu * snapshot->layout.profiles + profile];

        sum.last.count += own->last.count;
        sum.last.total += own->last.total;
        sum.last.open += own->last.open;
        sum.last.inverse_min = MAX(sum.last.inverse_min, own->last.inverse_min);
        sum.last.max = MAX(sum.last.max, own->last.max);
        sum.filtered += own->filtered;
        sum.heaviest = MAX(sum.heaviest, own->heaviest);
        sum.spent += own->spent;
        for (int cause = 0; cause < DEGRADED_CAUSES; cause++)
            sum.degraded[cause] += own->degraded[cause];
        for (int cause = 0; cause < LOST_CAUSES; cause++)
            sum.lost[cause] += own->lost[cause];
    }
    sum.lost[LOST_RECURSION] +=
        snapshot->side.after[profile].skipped - snapshot->side.before[profile].skipped;
    return sum;
}

uint64_t snapshot_cost(const struct snapshot *snapshot, uint32_t profile, uint64_t events)
{
    const struct side *side = &snapshot->side;

    return snapshot_counters(snapshot, profile).spent + events * snapshot->profiles[profile].cost +
           (side->after[profile].pages - side->before[profile].pages) * COST_OF_A_PAGE;
}

uint64_t snapshot_multiplexed(const struct snapshot *snapshot, uint32_t profile, uint64_t samples)
{
    const struct event_stats *before = &snapshot->side.before[profile],
                             *after = &snapshot->side.after[profile];
    /* A CPU that goes offline takes its times with it. */
    const uint64_t running = after->running - MIN(before->running, after->running);
    const uint64_t multiplexed = after->multiplexed - MIN(before->multiplexed, after->multiplexed);

    /* An event that never got a counter gives no rate to go by, but its loss must still show. */
    return running ? ((unsigned __int128)samples * multiplexed + running / 2) / running
                   : multiplexed > 0;
}

static const uint64_t *blob_words(const struct snapshot *snapshot, enum blob_table table,
                                  const struct blob *blob, uint32_t *length)
{
    *length = __atomic_load_n(&blob->length, __ATOMIC_ACQUIRE); /* pairs with blob_publish */
    return *length
               ? snapshot->words[table] + (blob->start - snapshot->layout.blobs[table].first_word)
               : NULL;
}

const uint64_t *snapshot_stack(const struct snapshot *snapshot, const struct row *row,
                               uint32_t *length)
{
    return row->stack ? blob_words(snapshot, BLOBS_STACKS, &snapshot->slots[row->stack - 1], length)
                      : NULL;
}

const uint64_t *snapshot_blob(const struct snapshot *snapshot, enum blob_table table, uint64_t id,
                              uint32_t *length)
{
    const struct blob_layout *layout = &snapshot->layout.blobs[table];

    for (uint32_t attempt = 0; attempt < HASH_PROBES; attempt++) {
        const uint32_t slot = hash_slot(snapshot->key, id, attempt, layout->slots);
        const struct blob *blob = &snapshot->slots[layout->first_slot + slot];

        if (blob->id == id || !blob->id)
            return blob_words(snapshot, table, blob, length);
    }
    return NULL;
}

static char *path_text(const struct path_head *head)
{
    const char *components = (const char *)(head + 1);
    GString *path = g_string_new(NULL);

    for (const char *at = components; at < components + head->bytes; at += strlen(at) + 1)
        g_string_prepend_c(g_string_prepend(path, at), '/');
    if (head->flags & PATH_CUT)
        g_string_prepend(path, "...");
    else if (head->flags & PATH_OUTSIDE)
        g_string_prepend(path, "/..");
    else if (!path->len)
        g_string_append_c(path, '/');
    return g_string_free(path, FALSE);
}

char *snapshot_path(const struct snapshot *snapshot, uint64_t id)
{
    uint32_t length;
    const struct path_head *head = (const void *)snapshot_blob(snapshot, BLOBS_PATHS, id, &length);

    return head ? path_text(head) : NULL;
}

static void sampled_file_clear(void *sampled)
{
    g_free(((struct sampled_file *)sampled)->path);
}

GArray *snapshot_files(const struct snapshot *snapshot)
{
    const struct blob_layout *layout = &snapshot->layout.blobs[BLOBS_PATHS];
    GArray *files = g_array_new(FALSE, FALSE, sizeof(struct sampled_file));
    uint32_t length;

    g_array_set_clear_func(files, sampled_file_clear);
    for (uint32_t i = 0; i < layout->slots; i++) {
        const struct blob *blob = &snapshot->slots[layout->first_slot + i];
        const struct path_head *head =
            (const void *)blob_words(snapshot, BLOBS_PATHS, blob, &length);

        if (head && (head->kind == PATH_OF_FILE || head->kind == PATH_OF_PROCESS)) {
            const struct sampled_file sampled = {.id = source_id(blob->id),
                                                 .is_process = head->kind == PATH_OF_PROCESS,
                                                 .is_ahead = blob->id == source_id_ahead(blob->id),
                                                 .file = head->file,
                                                 .process = head->process,
                                                 .pid = head->pid};

            g_array_append_val(files, sampled);
        }
    }
    return files;
}

void snapshot_add_path(const struct snapshot *snapshot, struct sampled_file *sampled)
{
    sampled->path =
        snapshot_path(snapshot, sampled->is_ahead ? source_id_ahead(sampled->id) : sampled->id);
}

GPtrArray *snapshot_cgroups(const struct snapshot *snapshot)
{
    const struct blob_layout *layout = &snapshot->layout.blobs[BLOBS_PATHS];
    GPtrArray *cgroups = g_ptr_array_new_with_free_func(g_free);
    uint32_t length;

    for (uint32_t i = 0; i < layout->slots; i++) {
        const struct path_head *head = (const void *)blob_words(
            snapshot, BLOBS_PATHS, &snapshot->slots[layout->first_slot + i], &length);

        if (head && head->kind == PATH_OF_CGROUP)
            g_ptr_array_add(cgroups, path_text(head));
    }
    return cgroups;
}

static int function_compare(const void *a, const void *b)
{
    const struct bpf_function *left = a, *right = b;

    return (left->start >= right->start + right->size) - (left->start + left->size <= right->start);
}

const struct bpf_function *snapshot_bpf_function(const struct snapshot *snapshot, uint64_t address)
{
    const struct bpf_function place = {.start = address, .size = 1};
    GArray *functions = snapshot->bpf_functions;
    guint found;

    if (!functions || !g_array_binary_search(functions, &place, function_compare, &found))
        return NULL;
    return &g_array_index(functions, struct bpf_function, found);
}
