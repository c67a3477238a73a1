#include "capture/load.h"
#include "base/error.h"
#include "capture/handle.h"
#include "capture/hooks/memory_hooks.h"
#include "capture/hooks/perf_events.h"
#include "capture/hooks/process_hooks.h"
#include "capture/hooks/scope.h"
#include "capture/hooks/usage_hooks.h"
#include "capture/hooks/wait_hooks.h"
#include "capture/sizes.h"
#include "host/host.h"
#include "host/privileges.h"
#include "records.h"
#include "runtimes.h"

#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

#define PAGE ((size_t)getpagesize())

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
        const uint64_t overhead = type == BPF_MAP_TYPE_HASH ? HASH_ENTRY_BYTES : 8;
        const uint64_t entry = type == BPF_MAP_TYPE_PERCPU_ARRAY
                                   ? (bpf_map__value_size(map) + overhead) * cpus
                               : type == BPF_MAP_TYPE_ARRAY ? MAX(bpf_map__value_size(map), 8)
                               : type == BPF_MAP_TYPE_RINGBUF || type == BPF_MAP_TYPE_USER_RINGBUF
                                   ? 4
                                   : bpf_map__value_size(map) + overhead;

        bytes += entry * bpf_map__max_entries(map) + 2 * PAGE;
    }
    return bytes;
}

static bool load_size_maps(struct skeleton *skeleton, GError **error)
{
    const struct programs *programs = skeleton->programs;
    struct layout *layout = &skeleton->settings.layout;
    struct bpf_map *const for_each_cpu[] = {programs->maps.scratches, programs->maps.rule_caches,
                                            programs->maps.budgets, programs->maps.last_stacks,
                                            programs->maps.wait_cache};

    for (size_t i = 0; i < G_N_ELEMENTS(for_each_cpu); i++)
        bpf_map__set_max_entries(for_each_cpu[i], bpf_map__max_entries(for_each_cpu[i]) *
                                                      skeleton->settings.present_cpus);
    bpf_map__set_max_entries(programs->maps.file_records, FILE_RECORDS);
    bpf_map__set_max_entries(programs->maps.process_records, PROCESS_RECORDS);
    bpf_map__set_max_entries(programs->maps.runtime_records, RUNTIME_RECORDS);
    skeleton->settings.hint_mask =
        sizes_hints(skeleton->request, skeleton->settings.online_cpus) - 1;
    bpf_map__set_max_entries(programs->maps.hints, skeleton->settings.hint_mask + 1);
    if (!sizes_choose(skeleton->request, skeleton->settings.online_cpus,
                      maps_bytes(programs->obj, layout->cpus), layout, error))
        return false;
    bpf_map__set_max_entries(programs->maps.rows, SIDES * (layout->rows + layout->reserved));
    bpf_map__set_max_entries(programs->maps.label_slots,
                             SIDES * (layout->labels + layout->reserved));
    bpf_map__set_max_entries(programs->maps.blob_slots, SIDES * layout->slots);
    bpf_map__set_max_entries(programs->maps.blob_words, SIDES * layout->words);
    bpf_map__set_max_entries(programs->maps.counters, SIDES * layout->cpus * layout->profiles);
    return true;
}

static bool load_choose_secrets(struct settings *settings, GError **error)
{
    const ssize_t bytes = sizeof(settings->wait_multipliers);

    if (getrandom(settings->wait_multipliers, bytes, GRND_INSECURE) != bytes ||
        getrandom(&settings->instance_secret, sizeof(settings->instance_secret), GRND_INSECURE) < 0)
        return fail(error, "cannot get random numbers: %s", g_strerror(errno));
    for (int i = 0; i < WAIT_HASH_TERMS; i++)
        settings->wait_multipliers[i] |= 1;
    return true;
}

static bool load_choose_settings(struct skeleton *skeleton, GError **error)
{
    const struct request *request = skeleton->request;
    struct settings *settings = &skeleton->settings;
    const int cpus = libbpf_num_possible_cpus();
    struct utsname kernel;

    if (cpus < 0)
        return fail(error, "cannot count the CPUs: %s; mount /sys", g_strerror(-cpus));
    uname(&kernel);
    *settings = request->settings;
    settings->layout = (struct layout){.cpus = cpus, .profiles = request->events->len};
    settings->online_cpus = sysconf(_SC_NPROCESSORS_ONLN);
    settings->present_cpus = MIN(host_present_cpus(), (uint32_t)cpus);
    settings->page_shift = g_bit_nth_lsf(PAGE, -1);
    settings->per_lock = request->per_lock;
    settings->boot = host_boot_hash();
    settings->per_thread = request->per_thread;
    settings->share_young = request->share_young;
    settings->user_memory = host_user_memory_is_safe(&kernel, NULL);
    return load_choose_secrets(settings, error);
}

static bool load_explain(int cause, GError **error)
{
    if (!host_kernel_is_supported(error) || !host_is_not_locked_down(error))
        return false;
    return fail(error, "cannot load the BPF programs: %s; %s", g_strerror(cause),
                cause == EPERM    ? "run as root outside any user namespace, with bpf() allowed by "
                                    "seccomp"
                : cause == ENOMEM ? "lower --max-memory"
                                  : "run it with AGGPROF_DEBUG=1 to see the kernel's reason");
}

static bool load_keep_fd(struct bpf_fds *fds, const char *kind, const char *name, int fd)
{
    g_autofree char *whole = g_strconcat(kind, "_", name, NULL);

    return bpf_fds_put(fds, whole, fcntl(fd, F_DUPFD_CLOEXEC, 0)) >= 0;
}

/* After this the skeleton is not needed, and a capture is the same however it was come by. */
static bool load_keep_fds(struct bpf_fds *fds, const struct skeleton *skeleton)
{
    const struct bpf_object *object = skeleton->programs->obj;
    struct bpf_program *program;
    const struct bpf_map *map;

    bpf_object__for_each_map(map, object)
    {
        const char *section = strrchr(bpf_map__name(map), '.');

        if (!load_keep_fd(fds, "map", section ? section + 1 : bpf_map__name(map), bpf_map__fd(map)))
            return false;
    }
    bpf_object__for_each_program(program, object)
    {
        const char *name = bpf_program__name(program) + strlen("aggprof_");

        if (bpf_program__autoload(program) &&
            !load_keep_fd(fds, "program", name, skeleton_program_fd(skeleton, program)))
            return false;
    }
    return true;
}

struct skeleton *load_configure(const struct request *request, GError **error)
{
    if (!privileges_suffice(error) || !host_has_btf(error))
        return NULL;
    libbpf_set_print(g_getenv("AGGPROF_DEBUG") ? libbpf_say : NULL);
    g_autoptr(skeleton_t) skeleton = skeleton_open(request);

    if (!skeleton) {
        load_explain(errno, error);
        return NULL;
    }
    skeleton->logs = g_getenv("AGGPROF_DEBUG");
    if (!load_choose_settings(skeleton, error))
        return NULL;
    scope_configure(skeleton);
    perf_events_configure(skeleton);
    process_hooks_configure(skeleton);
    wait_hooks_configure(skeleton);
    memory_hooks_configure(skeleton);
    usage_hooks_configure(skeleton);
    return load_size_maps(skeleton, error) ? g_steal_pointer(&skeleton) : NULL;
}

bool load_programs(struct capture *capture, const struct request *request, uint64_t *room,
                   GError **error)
{
    g_autoptr(skeleton_t) skeleton = load_configure(request, error);

    if (!skeleton)
        return false;
    const struct bpf_object *object = skeleton->programs->obj;
    const uint64_t cap = request_memory(request, skeleton->settings.online_cpus);
    const int result = skeleton_load(skeleton);

    if (result)
        return load_explain(-result, error);
    capture->about.settings = skeleton->settings;
    *room = cap - MIN(maps_bytes(object, skeleton->settings.layout.cpus), cap);
    return load_keep_fds(capture->fds, skeleton) ||
           fail(error, "cannot keep the BPF programs: %s; raise the limit on open files",
                g_strerror(errno));
}
