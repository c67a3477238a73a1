/*
 * history DIR UNTIL LENGTH [FILE-LENGTH]: writes a made-up host's past, for tests and benchmarks.
 *
 * Its load follows the day. A backup runs from 03:00 to 03:20 UTC, one container's CPU use jumps
 * for ten minutes every seven hours, and a deploy 12 hours before the end slows one function down.
 * A window depends only on its time and UNTIL, so files of a minute and of an hour hold the same.
 */
#include "base/error.h"
#include "base/times.h"
#include "base/units.h"
#include "store/store.h"
#include "summary/context.h"

#include <math.h>

#define RATE 49
#define PERIOD (SECOND / RATE)
#define PATHS 6000
#define PLACES_PER_FUNCTION 6
#define SLOW_FUNCTION "json_escape_string"
#define CONTAINER "4f5d8c1e9a7b36f2d0c4e8a1b5973c6d2e0f4a8b1c5d9e3f7a2b6c0d4e8f1a35"

static const struct service {
    const char *name, *cgroup;
    double cpus;
    const char *functions; /* main's callees; the last of them does most work */
} services[] = {
    {"postgres", "/system.slice/postgresql.service", 0.45,
     "pg_parse_query planner CommitTransaction ExecutorRun"},
    {"nginx", "/system.slice/nginx.service", 0.12,
     "ngx_ssl_handshake ngx_http_log ngx_http_upstream"},
    {"api", "/system.slice/api.service", 0.30, "check_token query_orders render_response"},
    {"resizer",
     "/kubepods.slice/kubepods-burstable.slice/"
     "kubepods-burstable-pod7c1f0e52_9d3a_4b68_a0f4_2e5b8c6d1a97.slice/cri-containerd-" CONTAINER
     ".scope",
     0.05, "jpeg_read scale_image jpeg_write"},
    {"backup", "/system.slice/backup.service", 0, "walk_tree sha256_update compress_block"},
};

enum {
    POSTGRES,
    NGINX,
    API,
    RESIZER,
    BACKUP,
    SERVICES
};

static const char *const verbs[] = {"hash",  "scan", "alloc",  "copy",  "parse",   "lookup",
                                    "merge", "sort", "encode", "flush", "compare", "insert"};
static const char *const nouns[] = {"tuple",  "page",  "buffer", "index", "node", "header",
                                    "string", "table", "entry",  "list",  "key",  "block"};
static const char *const system_calls[] = {
    "do_syscall_64 __x64_sys_sendto tcp_sendmsg tcp_write_xmit ip_queue_xmit",
    "do_syscall_64 ksys_read vfs_read filemap_read copy_page_to_iter",
    "asm_exc_page_fault handle_mm_fault do_anonymous_page clear_page_erms"};

struct writer {
    struct summary *summary;
    uint32_t chains[SERVICES][PATHS]; /* the stacks of the summary, once they have been made */
    uint32_t files[SERVICES + 1];
    int64_t deploy;
};

/* The kernel is the service NULL. */
static uint32_t file_of(struct writer *writer, const struct service *service)
{
    struct dictionary *dictionary = &writer->summary->dictionary;
    uint32_t *file = &writer->files[service ? service - services : SERVICES];

    if (*file)
        return *file;
    g_autofree char *path =
        service ? g_strconcat("/usr/bin/", service->name, NULL) : g_strdup("[kernel]");
    g_autofree char *id = g_compute_checksum_for_string(G_CHECKSUM_SHA1, path, -1);
    const struct file made = {dictionary_add_string(dictionary, path),
                              dictionary_add_string(dictionary, id)};

    *file = dictionary_add(dictionary, FILES, &made);
    return *file;
}

static uint32_t frame_push(struct writer *writer, uint32_t stack, const char *function,
                           const struct service *service, uint32_t place)
{
    struct dictionary *dictionary = &writer->summary->dictionary;

    const struct frame frame = {.function = dictionary_add_string(dictionary, function),
                                .file = file_of(writer, service),
                                .context = service ? CONTEXT_USER : CONTEXT_KERNEL,
                                .address = g_str_hash(function) % 40000 * 256 + 7 * place};

    return dictionary_add(dictionary, STACKS,
                          &(struct stack){stack, dictionary_add(dictionary, FRAMES, &frame)});
}

/* Low numbers are the likeliest, as in any profile. */
static int skewed(GRand *random, int limit)
{
    return (int)pow(limit + 1, pow(g_rand_double(random), 1.5)) - 1;
}

/* A path's number is a walk through the service's call tree, so that paths share their beginnings.
 */
static uint32_t chain_of(struct writer *writer, int index, int path)
{
    const struct service *service = &services[index];
    uint32_t *stack = &writer->chains[index][path];

    if (*stack)
        return *stack;
    g_auto(GStrv) tops = g_strsplit(service->functions, " ", -1);
    const guint count = g_strv_length(tops);
    guint mixed = index + 1;

    *stack = frame_push(writer, 0, "_start", service, 0);
    *stack = frame_push(writer, *stack, "main", service, 0);
    *stack = frame_push(writer, *stack, "event_loop", service, 0);
    *stack = frame_push(writer, *stack, tops[count - 1 - path / PLACES_PER_FUNCTION % count],
                        service, 0);
    for (guint rest = path / PLACES_PER_FUNCTION + 1; rest; rest /= 3) {
        for (int step = 0; step < 2; step++) {
            mixed = mixed * 2654435761U + rest % 3 + 1;
            g_autofree char *name =
                g_strdup_printf("%s_%s", verbs[(mixed >> 8) % G_N_ELEMENTS(verbs)],
                                nouns[(mixed >> 20) % G_N_ELEMENTS(nouns)]);

            *stack = frame_push(writer, *stack, name, service,
                                step && rest < 3 ? path % PLACES_PER_FUNCTION : 0);
        }
    }
    g_auto(GStrv) kernel = g_strsplit(path % 5 == 3 ? system_calls[mixed % 3] : "", " ", -1);

    for (char **name = kernel; *name; name++)
        *stack = frame_push(writer, *stack, *name, NULL, 0);
    return *stack;
}

static void row_add(struct writer *writer, struct profile *profile, int index, struct key key,
                    struct amount amount)
{
    struct dictionary *dictionary = &writer->summary->dictionary;
    const uint32_t name = dictionary_add_string(dictionary, services[index].name);
    const struct task task = {.pid = 800 + 17 * index,
                              .process = name,
                              .thread = name,
                              .cgroup = dictionary_add_string(dictionary, services[index].cgroup)};

    key.task = dictionary_add(dictionary, TASKS, &task);
    g_array_append_vals(profile->rows,
                        &(struct summary_row){dictionary_add(dictionary, KEYS, &key), amount}, 1);
}

static double cpus_busy(int index, int64_t when)
{
    if (index == BACKUP)
        return when % DAY >= 3 * HOUR && when % DAY < 3 * HOUR + 20 * MINUTE ? 1.6 : 0;
    if (index == RESIZER && when % (7 * HOUR) < 10 * MINUTE)
        return 0.9;
    return services[index].cpus *
           (1 - 0.6 * cos(2 * G_PI * (double)((when - 3 * HOUR) % DAY) / DAY));
}

static int samples_of(GRand *random, double cpus)
{
    const double mean = cpus * RATE * 60;

    return (int)(mean + sqrt(mean) * g_rand_double_range(random, -1.7, 1.7));
}

static void cpu_fill(struct writer *writer, struct profile *profile, GRand *random, int64_t when)
{
    const int slow =
        samples_of(random, cpus_busy(API, when) * (when >= writer->deploy ? 0.4 : 0.05));

    profile->name = profile->event = dictionary_add_string(&writer->summary->dictionary, "cpu");
    profile_set_unit(profile, &writer->summary->dictionary, UNIT_NANOSECONDS);
    profile->period = PERIOD;
    for (int index = 0; index < SERVICES; index++) {
        uint64_t counts[PATHS] = {0};

        for (int left = samples_of(random, cpus_busy(index, when)); left > 0; left--)
            counts[skewed(random, PATHS)]++;
        for (int path = 0; path < PATHS; path++)
            if (counts[path])
                row_add(writer, profile, index,
                        (struct key){.stack = chain_of(writer, index, path)},
                        (struct amount){.count = counts[path], .total = counts[path] * PERIOD});
    }
    row_add(writer, profile, API,
            (struct key){.stack = frame_push(writer, chain_of(writer, API, 0), SLOW_FUNCTION,
                                             &services[API], 0)},
            (struct amount){.count = slow, .total = slow * PERIOD});
    profile_tidy(profile);
}

static void lock_fill(struct writer *writer, struct profile *profile, GRand *random)
{
    struct dictionary *dictionary = &writer->summary->dictionary;
    const struct wait wait = {.lock_type = dictionary_add_string(dictionary, "rwsem:R"),
                              .lock = dictionary_add_string(dictionary, "mmap_lock"),
                              .caller = dictionary_add_string(dictionary, "lock_mm_and_find_vma")};

    profile->name = profile->event = dictionary_add_string(dictionary, "lock");
    profile->kind = KIND_WAITS;
    profile_set_unit(profile, dictionary, UNIT_NANOSECONDS);
    for (int i = 0; i < 40; i++) {
        const int index = g_rand_int_range(random, POSTGRES, RESIZER);
        const uint64_t length = g_rand_int_range(random, 2000, 90000);
        const uint32_t stack = chain_of(writer, index, 5 * skewed(random, 20));

        row_add(writer, profile, index,
                (struct key){.stack = frame_push(writer, stack, "lock_mm_and_find_vma", NULL, 0),
                             .wait = dictionary_add(dictionary, WAITS, &wait)},
                (struct amount){1, length, length, length, 0});
    }
    profile_tidy(profile);
}

static void window_fill(struct writer *writer, int64_t start)
{
    struct window *window = summary_add_window(writer->summary);
    g_autoptr(GRand) random = g_rand_new_with_seed(start / MINUTE);

    window->id = (struct window_id){{1}, 1, start / MINUTE};
    window->start = start;
    window->end = start + MINUTE;
    window->duration = MINUTE;
    window->host = dictionary_add_string(&writer->summary->dictionary, "web1");
    window->cpus = 4;
    cpu_fill(writer, window_add_profile(window), random, start);
    lock_fill(writer, window_add_profile(window), random);
}

static bool history_write(const char *directory, struct span span, int64_t per_file, GError **error)
{
    g_autoptr(store_t) store = store_open(&(struct store_options){.directory = directory}, error);
    g_autofree struct writer *writer = g_new(struct writer, 1);
    bool written = store;

    for (int64_t at = span.start; written && at < span.end;) {
        g_autoptr(summary_t) summary = summary_new();

        *writer = (struct writer){.summary = summary, .deploy = span.end - 12 * HOUR};
        do {
            window_fill(writer, at);
            at += MINUTE;
        } while (at % per_file && at < span.end);
        written = store_write(store, summary, error);
    }
    return written;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    int64_t until, length, per_file;

    if (argc < 4) {
        error_say("usage: history DIR UNTIL LENGTH [FILE-LENGTH], as in: history month now 30d 1h");
        return STATUS_USAGE;
    }
    if (!time_parse(argv[2], time_now(CLOCK_REALTIME), &until, &error) ||
        !duration_parse(argv[3], &length, &error) ||
        !duration_parse(argc > 4 ? argv[4] : "1h", &per_file, &error))
        return error_report(error);
    until -= until % MINUTE;
    return history_write(argv[1], (struct span){until - length / MINUTE * MINUTE, until},
                         MAX(per_file, MINUTE), &error)
               ? STATUS_DONE
               : error_report(error);
}
