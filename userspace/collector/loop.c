#include "collector/loop.h"
#include "base/error.h"
#include "base/files.h"
#include "base/times.h"
#include "capture/hooks/perf_events.h"
#include "capture/sides.h"
#include "capture/unwind_tables.h"
#include "capture/wakeup.h"
#include "collector/pid_watch.h"
#include "collector/signals.h"
#include "collector/table_loader.h"
#include "host/cgroup.h"
#include "host/host.h"
#include "host/privileges.h"
#include "symbolize/summarize.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

/* However fast tables fill, the loop's own work stays bounded. */
#define BETWEEN_EARLY_CUTS SECOND
#define INDEXING_TIMEOUT (10 * SECOND)

struct loop {
    struct table_loader loader;
    struct containers *containers;
    int signals;
    int64_t last_cut;
    uint64_t resident;   /* bytes, as of the start of the cut */
    int64_t cpu_charged; /* to windows so far */
    bool cpus_failing;
};

static void loop_warn(const struct capture *capture, const struct request *request)
{
    GError *warnings[5] = {NULL};
    struct utsname kernel;

    uname(&kernel);
    if (capture_finds_files(capture, &warnings[0]))
        host_user_memory_is_safe(&kernel, &warnings[1]);
    host_kallsyms_is_readable(&warnings[2]);
    request_samples_all_cpus(request, &warnings[3]);
    if (request->continuous && !request_has_tree(request))
        cgroup_has_v2(&warnings[4]);
    for (guint i = 0; i < request->cgroups->len; i++)
        if (!cgroup_exists(request->cgroups->pdata[i], NULL))
            error_say("the cgroup %s does not exist now, and will be counted once it does",
                      (const char *)request->cgroups->pdata[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(warnings); i++) {
        if (warnings[i])
            error_report(warnings[i]);
        g_clear_error(&warnings[i]);
    }
}

/* A cache that was asked for must work. Without the default one, indexes are kept in memory. */
static bool loop_open_indexer(struct loop *loop, const struct cache_options *options,
                              uint64_t *privileges, GError **error)
{
    const char *path = options->directory ? options->directory : DEFAULT_CACHE;
    g_autoptr(GError) warning = NULL;
    struct cache *cache = cache_open(path, options->size, options->directory ? error : &warning);

    if (!cache && options->directory)
        return false;
    if (cache)
        *privileges |= privileges_for_directory(path);
    else
        error_say("going on without a cache: %s", warning->message);
    loop->loader.indexer =
        indexer_new(cache, capture_file_matcher(loop->loader.capture), host_boot_hash(), error);
    return loop->loader.indexer;
}

/* Gives back what a burst of work took, so that the resident set stays flat. */
static void loop_trim_memory(struct loop *loop)
{
    indexer_release(loop->loader.indexer);
    malloc_trim(0);
}

static void loop_handle_wakeup(struct loop *loop)
{
    wakeup_acknowledge(loop->loader.capture);
    g_autoptr(snapshot_t) active = sides_snapshot(loop->loader.capture, true, NULL);
    if (!active)
        return;
    table_loader_want(&loop->loader, active, true);
    containers_update(loop->containers, active, false);
}

static struct capture *capture_open(const struct request *request, GError **error)
{
    g_autoptr(capture_t) capture = capture_load(request, error);

    return capture && capture_attach(capture, request, error) ? g_steal_pointer(&capture) : NULL;
}

static bool capture_try_first(const struct request *request, guint events, GError **error)
{
    g_autoptr(GPtrArray) first = g_ptr_array_new();
    struct request part = *request;

    for (guint i = 0; i < events; i++)
        g_ptr_array_add(first, request->events->pdata[i]);
    part.events = first;
    g_autoptr(capture_t) capture = capture_open(&part, error);

    return capture;
}

/* A profile that was asked for must work. Of the defaults, all but the first can be done without.
 */
static struct capture *capture_open_what_works(struct request *request, GError **error)
{
    struct capture *capture = capture_open(request, request->defaults ? NULL : error);

    if (capture || !request->defaults || !capture_try_first(request, 1, error))
        return capture;
    for (guint working = 1; working < request->events->len;) {
        const struct event *event = request->events->pdata[working];
        g_autoptr(GError) cause = NULL;

        if (capture_try_first(request, working + 1, &cause)) {
            working++;
            continue;
        }
        error_say("going on without the %s profile: %s", event->name, cause->message);
        request_drop_event(request, working);
    }
    return capture_open(request, error);
}

static struct capture *capture_create(struct request *request, GError **error)
{
    g_autoptr(pid_watch_t) exist =
        pid_watch_open((const int32_t *)request->pids->data, request->pids->len, error);

    return exist ? capture_open_what_works(request, error) : NULL;
}

bool loop_try(struct request *request, GError **error)
{
    g_autoptr(capture_t) capture = capture_create(request, error);

    return capture;
}

static bool loop_begin(struct loop *loop, const struct request *request, const struct pin *pin,
                       GError **error)
{
    struct capture *capture = loop->loader.capture;

    loop_warn(capture, request);
    /* Before the first window, so that even a short one has names and whole stacks. */
    if (!capture_note_mapped_files(capture, error))
        return false;
    table_loader_want_kernel(&loop->loader);
    table_loader_want_runtimes(&loop->loader);
    loop_handle_wakeup(loop);
    table_loader_advance(&loop->loader, time_now(CLOCK_MONOTONIC) + INDEXING_TIMEOUT);
    loop_trim_memory(loop);
    if (!capture_start(capture, error))
        return false;
    return !pin || capture_pin(capture, pin, error);
}

struct loop *loop_start(struct request *request, const struct cache_options *cache,
                        const struct pin *pin, uint64_t privileges, GError **error)
{
    g_autoptr(loop_t) loop = g_new0(struct loop, 1);
    const bool adopts = pin && pin_state(pin) == PIN_CURRENT;

    table_loader_init(&loop->loader);
    loop->containers = containers_new();
    loop->signals = signals_open(error);
    if (loop->signals < 0)
        return NULL;
    loop->loader.capture = adopts ? capture_adopt(pin, error) : capture_create(request, error);
    if (!loop->loader.capture)
        return NULL;
    if (adopts && !sides_recover(loop->loader.capture, error))
        return NULL;
    if (perf_events_need_admin())
        privileges |= PRIVILEGE(CAP_SYS_ADMIN);
    if (!loop_open_indexer(loop, cache, &privileges, error))
        return NULL;
    if (!privileges_drop(privileges, error))
        return NULL;
    if (adopts)
        indexer_expect_cache(loop->loader.indexer);
    else if (!loop_begin(loop, request, pin, error))
        return NULL;
    loop->last_cut = time_now(CLOCK_MONOTONIC);
    return g_steal_pointer(&loop);
}

void loop_close(struct loop *loop)
{
    table_loader_clear(&loop->loader);
    containers_free(loop->containers);
    descriptor_close(&loop->signals);
    g_free(loop);
}

enum wake loop_wait(struct loop *loop, int64_t deadline, int watched,
                    struct signalfd_siginfo *signal)
{
    struct jobs *jobs = indexer_jobs(loop->loader.indexer);
    enum {
        SIGNALS,
        WATCHED,
        WAKEUP,
        JOBS,
        DESCRIPTORS
    };
    struct pollfd fds[DESCRIPTORS] = {[SIGNALS] = {loop->signals, POLLIN, 0},
                                      [WATCHED] = {watched, POLLIN, 0},
                                      [WAKEUP] = {wakeup_fd(loop->loader.capture), POLLIN, 0},
                                      [JOBS] = {jobs_fd(jobs), POLLIN, 0}};

    for (;;) {
        const bool filling =
            sides_are_filling(loop->loader.capture) && !sides_have_retired(loop->loader.capture);
        const int64_t early = filling ? loop->last_cut + BETWEEN_EARLY_CUTS : INT64_MAX;
        const int64_t loader_due = table_loader_deadline(&loop->loader);

        time_poll(fds, DESCRIPTORS, MIN(deadline, MIN(early, loader_due)));
        if (fds[WAKEUP].revents)
            loop_handle_wakeup(loop);
        table_loader_advance(&loop->loader, 0);
        indexer_release(loop->loader.indexer);

        const int64_t now = time_now(CLOCK_MONOTONIC);
        if (fds[SIGNALS].revents && read(loop->signals, signal, sizeof(*signal)) > 0)
            return WAKE_SIGNAL;
        if (fds[WATCHED].revents)
            return WAKE_WATCHED;
        if (now >= MIN(deadline, early))
            return now >= deadline ? WAKE_DEADLINE : WAKE_FILLING;
    }
}

static int64_t cpu_used(int who)
{
    struct rusage usage;

    getrusage(who, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * MICROSECOND;
}

/* Adds what profiling took, and what went wrong beside it, to the window. */
static void loop_charge(struct loop *loop, struct summary *summary)
{
    const int64_t cpu = cpu_used(RUSAGE_SELF) + cpu_used(RUSAGE_CHILDREN);
    const struct indexer_failures failures = indexer_take_failures(loop->loader.indexer);
    struct window *window = summary->windows->pdata[0];
    const uint64_t values[OWN_GAUGES] = {[GAUGE_LOOP_CPU] = cpu - loop->cpu_charged,
                                         [GAUGE_MEMORY] = loop->resident +
                                                          capture_map_bytes(loop->loader.capture),
                                         [GAUGE_INDEX_FAILURES] = failures.indexing,
                                         [GAUGE_CACHE_FAILURES] = failures.caching};

    loop->cpu_charged = cpu;
    for (enum own_gauge gauge = 0; gauge < OWN_GAUGES; gauge++)
        if (values[gauge])
            gauges_set_own(window->gauges, &summary->dictionary, gauge, values[gauge]);
}

static void loop_cover_cpus(struct loop *loop)
{
    g_autoptr(GError) error = NULL;

    if (!perf_events_open(loop->loader.capture, &error) && !loop->cpus_failing)
        error_say("a CPU that came online is not sampled: %s", error->message);
    loop->cpus_failing = error != NULL;
}

static bool loop_deliver(struct loop *loop, struct sink sink, int64_t deadline, GError **error)
{
    g_autoptr(snapshot_t) retired = sides_snapshot(loop->loader.capture, false, error);

    if (!retired)
        return false;
    table_loader_want_kernel(&loop->loader);
    table_loader_want(&loop->loader, retired, false);
    containers_update(loop->containers, retired, true);
    table_loader_advance(&loop->loader, deadline);
    unwind_tables_evict_unused(loop->loader.capture);

    struct summarizing summarizing = {retired, loop->loader.indexer, loop->containers,
                                      .most_items = sink.most_items ? sink.most_items : UINT64_MAX};

    do {
        g_autoptr(summary_t) summary = summarize(&summarizing);

        if (summarizing.parts == 1)
            loop_charge(loop, summary);
        if (!sink.take(sink.context, summary, error))
            return false;
    } while (summarizing.rows < retired->rows->len);
    return sides_clean(loop->loader.capture, retired, error);
}

static bool loop_swap(struct loop *loop, struct sink sink, int64_t deadline, GError **error)
{
    struct capture *capture = loop->loader.capture;

    if (!sides_recover(capture, error))
        return false;
    if (sides_have_retired(capture) && !loop_deliver(loop, sink, deadline, error))
        return false;
    if (!sides_swap(capture, error))
        return false;
    return loop_deliver(loop, sink, deadline, error);
}

bool loop_cut(struct loop *loop, struct sink sink, int64_t deadline, GError **error)
{
    loop->last_cut = time_now(CLOCK_MONOTONIC);
    deadline = MIN(deadline, loop->last_cut + INDEXING_TIMEOUT);

    loop->resident = file_field("/proc/self/status", "VmRSS:") * KIB;
    loop_cover_cpus(loop);
    const bool done = loop_swap(loop, sink, deadline, error);

    loop_trim_memory(loop);
    return done;
}
