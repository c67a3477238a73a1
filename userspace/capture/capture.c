#include "base/error.h"
#include "capture/counters.h"
#include "capture/hooks.h"
#include "capture/host.h"
#include "capture/internal.h"
#include "capture/known.h"
#include "capture/privileges.h"
#include "capture/program.h"
#include "capture/query.h"
#include "capture/scope.h"
#include "capture/sides.h"
#include "capture/sizes.h"

#include <bpf/bpf.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#define PAGE ((size_t)getpagesize())

void *capture_map(const struct bpf_map *map, size_t offset, size_t size, int protection)
{
    const size_t lead = offset % PAGE;
    char *memory =
        mmap(NULL, lead + size, protection, MAP_SHARED, bpf_map__fd(map), (off_t)(offset - lead));

    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, lead + size, MADV_DONTFORK);
    return memory + lead;
}

void capture_unmap(void *memory, size_t size)
{
    const size_t lead = (uintptr_t)memory % PAGE;

    if (memory)
        munmap((char *)memory - lead, lead + size);
}

static int libbpf_say(G_GNUC_UNUSED enum libbpf_print_level level, const char *format,
                      va_list arguments)
{
    return vfprintf(stderr, format, arguments);
}

/* An upper bound on what the kernel takes for the maps, at the sizes that they have now. */
static uint64_t maps_bytes(const struct bpf_object *object, uint32_t cpus)
{
    const struct bpf_map *map;
    uint64_t bytes = 0;

    bpf_object__for_each_map(map, object)
    {
        const enum bpf_map_type type = bpf_map__type(map);
        const uint64_t overhead = type == BPF_MAP_TYPE_HASH ? 80 : 8;
        const uint64_t entry = type == BPF_MAP_TYPE_PERCPU_ARRAY
                                   ? (bpf_map__value_size(map) + overhead) * cpus
                               : type == BPF_MAP_TYPE_ARRAY   ? MAX(bpf_map__value_size(map), 8)
                               : type == BPF_MAP_TYPE_RINGBUF ? 4
                                                              : bpf_map__value_size(map) + overhead;

        bytes += entry * bpf_map__max_entries(map) + 2 * PAGE;
    }
    return bytes;
}

static bool capture_size(struct capture *capture, GError **error)
{
    const struct programs *programs = capture->programs;
    struct layout *layout = &capture->settings.layout;

    bpf_map__set_max_entries(programs->maps.known_files, KNOWN_FILES);
    if (!sizes_choose(capture->request, capture->settings.online_cpus,
                      maps_bytes(programs->obj, layout->cpus), layout, error))
        return false;
    bpf_map__set_max_entries(programs->maps.rows, SIDES * (layout->rows + layout->reserved));
    bpf_map__set_max_entries(programs->maps.blob_slots, SIDES * layout->slots);
    bpf_map__set_max_entries(programs->maps.blob_words, SIDES * layout->words);
    bpf_map__set_max_entries(programs->maps.tallies, SIDES * layout->cpus * layout->profiles);
    return true;
}

static bool capture_configure(struct capture *capture, GError **error)
{
    const int cpus = libbpf_num_possible_cpus();
    struct utsname kernel;

    if (cpus < 0)
        return fail(error, "cannot count the CPUs: %s; mount /sys", g_strerror(-cpus));
    uname(&kernel);
    capture->settings = capture->request->settings;
    capture->settings.layout =
        (struct layout){.cpus = cpus, .profiles = capture->request->events->len};
    capture->settings.online_cpus = sysconf(_SC_NPROCESSORS_ONLN);
    capture->settings.per_lock = capture->request->per_lock;
    (void)!getrandom(&capture->settings.secret, sizeof(capture->settings.secret), GRND_INSECURE);
    capture->settings.boot = host_boot_hash();
    capture->settings.per_thread = capture->request->per_thread;
    capture->settings.share_young = capture->request->share_young;
    capture->settings.user_memory = host_user_memory_is_safe(&kernel, NULL);
    scope_configure(capture);
    counters_configure(capture);
    hooks_configure(capture);
    if (!capture_size(capture, error))
        return false;
    capture->programs->rodata->settings = capture->settings;
    return true;
}

static bool load_explain(int cause, GError **error)
{
    if (!host_kernel_is_supported(error))
        return false;
    return fail(error, "cannot load the BPF programs: %s; %s", g_strerror(cause),
                cause == EPERM    ? "run as root outside any user namespace, with bpf() allowed by "
                                    "seccomp and lockdown"
                : cause == ENOMEM ? "lower --max-memory"
                                  : "run it with AGGPROF_DEBUG=1 to see the kernel's reason");
}

static bool capture_share_memory(struct capture *capture, GError **error)
{
    const struct programs *programs = capture->programs;

    capture->state = &programs->bss->state;
    madvise(programs->bss, sizeof(*programs->bss), MADV_DONTFORK);
    capture->bell_read = capture_map(programs->maps.bell, 0, PAGE, PROT_READ | PROT_WRITE);
    capture->bell_written = capture_map(programs->maps.bell, PAGE, PAGE, PROT_READ);
    if (!capture->bell_read || !capture->bell_written)
        return fail(error, "cannot map the BPF maps: %s", g_strerror(errno));

    const uint64_t cap = request_memory(capture->request, capture->settings.online_cpus);
    const uint64_t taken = maps_bytes(programs->obj, capture->settings.layout.cpus);
    capture->known = known_new(capture, cap - MIN(taken, cap), error);
    return capture->known;
}

struct capture *capture_load(const struct request *request, GError **error)
{
    if (!privileges_suffice(error) || !host_has_btf(error))
        return NULL;

    g_autoptr(capture_t) capture = g_new0(struct capture, 1);
    capture->request = request;
    capture->counters = counters_new();
    libbpf_set_print(g_getenv("AGGPROF_DEBUG") ? libbpf_say : NULL);
    capture->programs = programs__open();
    if (!capture->programs) {
        load_explain(errno, error);
        return NULL;
    }
    if (!capture_configure(capture, error))
        return NULL;
    const int result = programs__load(capture->programs);
    if (result) {
        load_explain(-result, error);
        return NULL;
    }
    if (!capture_share_memory(capture, error) || !sides_init(capture, error) ||
        !query_enrol(capture, error))
        return NULL;
    return g_steal_pointer(&capture);
}

void capture_close(struct capture *capture)
{
    g_array_unref(capture->counters);
    capture_unmap(capture->bell_read, PAGE);
    capture_unmap(capture->bell_written, PAGE);
    g_clear_pointer(&capture->known, known_free);
    programs__destroy(capture->programs);
    g_free(capture);
}

static bool capture_pass_filters(const struct capture *capture, GError **error)
{
    for (uint32_t profile = 0; profile < capture->request->events->len; profile++) {
        const struct event *event = capture->request->events->pdata[profile];

        if (bpf_map_update_elem(bpf_map__fd(capture->programs->maps.filters), &profile,
                                &event->filter, BPF_ANY))
            return fail(error, "cannot pass on a filter: %s", g_strerror(errno));
    }
    return true;
}

bool capture_attach(struct capture *capture, GError **error)
{
    struct programs *programs = capture->programs;

    return capture_pass_filters(capture, error) && counters_open(capture, error) &&
           program_attach(programs->progs.aggprof_programs, &programs->links.aggprof_programs,
                          error) &&
           scope_attach(capture, error) && hooks_attach(capture, error);
}

bool capture_survey(struct capture *capture, GError **error)
{
    struct programs *programs = capture->programs;

    return program_attach(programs->progs.aggprof_survey, &programs->links.aggprof_survey, error) &&
           program_visit_tasks(programs->links.aggprof_survey, error);
}

bool capture_start(struct capture *capture, GError **error)
{
    sides_begin(capture);
    capture->state->counting = true;
    counters_switch(capture->counters, true);
    return hooks_enter_sleepers(capture, error);
}

void capture_stop(struct capture *capture)
{
    counters_switch(capture->counters, false);
    capture->state->counting = false;
}
