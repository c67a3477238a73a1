/* Sets the programs up for a request, and loads them. */
#include "base/error.h"
#include "capture/handle.h"
#include "capture/skeleton.h"
#include "capture/perf_events.h"
#include "capture/scope.h"
#include "capture/sizes.h"
#include "capture/wait_hooks.h"
#include "host/host.h"
#include "host/privileges.h"
#include "rules.h"

#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

#define PAGE ((size_t)getpagesize())

typedef struct programs programs_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(programs_t, programs__destroy)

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

static bool draft_size(struct draft *draft, GError **error)
{
    const struct programs *programs = draft->programs;
    struct layout *layout = &draft->settings.layout;

    bpf_map__set_max_entries(programs->maps.known_files, KNOWN_FILES);
    if (!sizes_choose(draft->request, draft->settings.online_cpus,
                      maps_bytes(programs->obj, layout->cpus), layout, error))
        return false;
    bpf_map__set_max_entries(programs->maps.rows, SIDES * (layout->rows + layout->reserved));
    bpf_map__set_max_entries(programs->maps.blob_slots, SIDES * layout->slots);
    bpf_map__set_max_entries(programs->maps.blob_words, SIDES * layout->words);
    bpf_map__set_max_entries(programs->maps.tallies, SIDES * layout->cpus * layout->profiles);
    return true;
}

static bool draft_configure(struct draft *draft, GError **error)
{
    const int cpus = libbpf_num_possible_cpus();
    struct utsname kernel;

    if (cpus < 0)
        return fail(error, "cannot count the CPUs: %s; mount /sys", g_strerror(-cpus));
    uname(&kernel);
    draft->settings = draft->request->settings;
    draft->settings.layout = (struct layout){.cpus = cpus, .profiles = draft->request->events->len};
    draft->settings.online_cpus = sysconf(_SC_NPROCESSORS_ONLN);
    draft->settings.page_shift = g_bit_nth_lsf(PAGE, -1);
    draft->settings.per_lock = draft->request->per_lock;
    (void)!getrandom(&draft->settings.secret, sizeof(draft->settings.secret), GRND_INSECURE);
    draft->settings.boot = host_boot_hash();
    draft->settings.per_thread = draft->request->per_thread;
    draft->settings.share_young = draft->request->share_young;
    draft->settings.user_memory = host_user_memory_is_safe(&kernel, NULL);
    scope_configure(draft);
    counters_configure(draft);
    hooks_configure(draft);
    if (!draft_size(draft, error))
        return false;
    draft->programs->rodata->settings = draft->settings;
    return true;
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

static bool object_hold(struct bpf_fds *fds, const char *kind, const char *name, int fd)
{
    g_autofree char *whole = g_strconcat(kind, "_", name, NULL);

    return bpf_fds_put(fds, whole, fcntl(fd, F_DUPFD_CLOEXEC, 0)) >= 0;
}

/* After this the skeleton is not needed, and a capture is the same however it was come by. */
static bool objects_hold(struct bpf_fds *fds, const struct bpf_object *object, GError **error)
{
    struct bpf_program *program;
    const struct bpf_map *map;
    bool held = true;

    bpf_object__for_each_map(map, object)
    {
        const char *section = strrchr(bpf_map__name(map), '.');

        held = held && object_hold(fds, "map", section ? section + 1 : bpf_map__name(map),
                                   bpf_map__fd(map));
    }
    bpf_object__for_each_program(program, object)
    {
        if (bpf_program__autoload(program))
            held =
                held && object_hold(fds, "program", bpf_program__name(program) + strlen("aggprof_"),
                                    bpf_program__fd(program));
    }
    return held || fail(error, "cannot keep the BPF programs: %s; raise the limit on open files",
                        g_strerror(errno));
}

bool capture_load_programs(struct capture *capture, const struct request *request, uint64_t *room,
                           GError **error)
{
    if (!privileges_suffice(error) || !host_has_btf(error))
        return false;
    libbpf_set_print(g_getenv("AGGPROF_DEBUG") ? libbpf_say : NULL);
    g_autofree void *image = NULL;
    g_autoptr(programs_t) programs = object_open(&image);
    struct draft draft = {.request = request, .programs = programs};

    if (!programs)
        return load_explain(errno, error);
    if (!draft_configure(&draft, error))
        return false;
    const int result = programs__load(programs);
    const uint64_t cap = request_memory(request, draft.settings.online_cpus);

    if (result)
        return load_explain(-result, error);
    capture->about.settings = draft.settings;
    *room = cap - MIN(maps_bytes(programs->obj, draft.settings.layout.cpus), cap);
    return objects_hold(capture->fds, programs->obj, error);
}
