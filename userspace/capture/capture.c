#include "base/error.h"
#include "base/files.h"
#include "capture/handle.h"
#include "capture/perf_events.h"
#include "capture/program.h"
#include "capture/scope.h"
#include "capture/self_test.h"
#include "capture/sides.h"
#include "capture/unwind_tables.h"
#include "capture/wait_hooks.h"

#include <bpf/bpf.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define PAGE ((size_t)getpagesize())

void *capture_map(int map, size_t offset, size_t size, int protection)
{
    const size_t lead = offset % PAGE;
    char *memory = mmap(NULL, lead + size, protection, MAP_SHARED, map, (off_t)(offset - lead));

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

static struct capture *capture_new(void)
{
    struct capture *capture = g_new0(struct capture, 1);
    struct rlimit files;

    /* A descriptor for each profile and CPU soon passes the usual soft limit. */
    if (!getrlimit(RLIMIT_NOFILE, &files)) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    capture->fds = bpf_fds_new();
    return capture;
}

static bool capture_share_memory(struct capture *capture, GError **error)
{
    capture->state =
        capture_map(MAP(capture, bss), 0, sizeof(struct state), PROT_READ | PROT_WRITE);
    capture->bell_read = capture_map(MAP(capture, bell), 0, PAGE, PROT_READ | PROT_WRITE);
    capture->bell_written = capture_map(MAP(capture, bell), PAGE, PAGE, PROT_READ);
    if (!capture->state || !capture->bell_read || !capture->bell_written)
        return fail(error, "cannot map the BPF maps: %s", g_strerror(errno));
    capture->known = known_open(capture, error);
    return capture->known;
}

struct capture *capture_load(const struct request *request, GError **error)
{
    g_autoptr(capture_t) capture = capture_new();
    uint64_t room;

    capture->about = (struct description){.events = g_ptr_array_ref(request->events),
                                          .fingerprint = request->fingerprint,
                                          .by_hand = request->by_hand,
                                          .unattended = request->unattended,
                                          .window = request->window,
                                          .scope = request_scope(request)};
    capture->command = request->exec_pid != 0;
    if (!capture_load_programs(capture, request, &room, error) ||
        !capture_share_memory(capture, error) || !query_enrol(capture, error))
        return NULL;
    known_set_room(capture, room);
    return g_steal_pointer(&capture);
}

struct capture *capture_adopt(const struct pin *pin, GError **error)
{
    g_autoptr(capture_t) capture = capture_new();

    if (!bpf_fds_adopt(capture->fds, pin, error))
        return NULL;
    if (!description_load(bpf_fds_get(capture->fds, "map_description"), &capture->about)) {
        (void)fail(error,
                   "cannot take up the capture in %s: parts of it are missing; remove that "
                   "directory, and start again",
                   pin_path(pin));
        return NULL;
    }
    return capture_share_memory(capture, error) ? g_steal_pointer(&capture) : NULL;
}

bool capture_pin(struct capture *capture, const struct pin *pin, GError **error)
{
    pin_clear(pin, false);
    if (bpf_fds_put(capture->fds, "map_description", description_store(&capture->about)) < 0)
        return fail(error, "cannot describe the capture: %s", g_strerror(errno));
    if (bpf_fds_pin(capture->fds, pin, error) && pin_seal(pin, error))
        return true;
    pin_clear(pin, true);
    return false;
}

void capture_close(struct capture *capture)
{
    capture_unmap(capture->state, sizeof(struct state));
    capture_unmap(capture->bell_read, PAGE);
    capture_unmap(capture->bell_written, PAGE);
    g_clear_pointer(&capture->known, known_free);
    g_clear_pointer(&capture->about.events, g_ptr_array_unref);
    g_free(capture->about.scope);
    bpf_fds_free(capture->fds);
    g_free(capture);
}

const struct description *capture_description(const struct capture *capture)
{
    return &capture->about;
}

static bool capture_pass_filters(const struct capture *capture, GError **error)
{
    for (uint32_t profile = 0; profile < capture->about.events->len; profile++) {
        const struct event *event = capture->about.events->pdata[profile];

        if (bpf_map_update_elem(MAP(capture, filters), &profile, &event->filter, BPF_ANY))
            return fail(error, "cannot pass on a filter: %s", g_strerror(errno));
    }
    return true;
}

bool capture_attach(struct capture *capture, const struct request *request, GError **error)
{
    return capture_pass_filters(capture, error) && counters_open(capture, error) &&
           scope_attach(capture, request, error) && hooks_attach(capture, error);
}

bool capture_survey(struct capture *capture, GError **error)
{
    return program_visit_tasks(PROGRAM(capture, survey), error);
}

bool capture_start(struct capture *capture, GError **error)
{
    sides_begin(capture);
    capture->state->counting = true;
    return hooks_enter_sleepers(capture, error);
}

uint64_t capture_map_bytes(const struct capture *capture)
{
    g_autoptr(GPtrArray) maps = bpf_fds_names(capture->fds, "map_");
    uint64_t bytes = 0;

    for (guint i = 0; i < maps->len; i++) {
        g_autofree char *path =
            g_strdup_printf("/proc/self/fdinfo/%d", bpf_fds_get(capture->fds, maps->pdata[i]));

        bytes += file_field(path, "memlock");
    }
    return bytes;
}
