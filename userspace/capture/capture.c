#include "capture/capture.h"
#include "base/error.h"
#include "base/files.h"
#include "capture/handle.h"
#include "capture/hooks/memory_hooks.h"
#include "capture/hooks/perf_events.h"
#include "capture/hooks/process_hooks.h"
#include "capture/hooks/scope.h"
#include "capture/hooks/usage_hooks.h"
#include "capture/hooks/wait_hooks.h"
#include "capture/load.h"
#include "capture/map_memory.h"
#include "capture/program.h"
#include "capture/self_test.h"
#include "capture/sides.h"
#include "capture/unwind_tables.h"
#include "records.h"
#include "runtimes.h"

#include <bpf/bpf.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define PAGE ((size_t)getpagesize())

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

/* Fails with errno set. */
static bool capture_map_memory(struct capture *capture)
{
    const struct hash_key key = capture->about.settings.key;
    const int both = PROT_READ | PROT_WRITE;

    capture->state = map_memory_open(MAP(capture, bss), 0, sizeof(struct state), both);
    capture->wakeups_read = map_memory_open(MAP(capture, wakeups), 0, PAGE, both);
    capture->wakeups_written = map_memory_open(MAP(capture, wakeups), PAGE, PAGE, PROT_READ);
    if (!capture->state || !capture->wakeups_read || !capture->wakeups_written)
        return false;
    if (!record_table_open(&capture->files, MAP(capture, file_records), sizeof(struct file_record),
                           FILE_RECORDS, key))
        return false;
    if (!record_table_open(&capture->runtimes, MAP(capture, runtime_records),
                           sizeof(struct runtime), RUNTIME_RECORDS, key))
        return false;
    return record_table_open(&capture->processes, MAP(capture, process_records),
                             sizeof(struct process_record), PROCESS_RECORDS, key);
}

static bool capture_share_memory(struct capture *capture, GError **error)
{
    return capture_map_memory(capture) ||
           fail(error, "cannot map the BPF maps: %s", g_strerror(errno));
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
    if (!load_programs(capture, request, &room, error))
        return NULL;
    if (!capture_share_memory(capture, error))
        return NULL;
    if (!self_test_run(capture, error))
        return NULL;
    unwind_tables_set_room(capture, room);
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
    map_memory_close(capture->state, sizeof(struct state));
    map_memory_close(capture->wakeups_read, PAGE);
    map_memory_close(capture->wakeups_written, PAGE);
    record_table_close(&capture->files);
    record_table_close(&capture->processes);
    record_table_close(&capture->runtimes);
    g_clear_pointer(&capture->about.events, g_ptr_array_unref);
    g_free(capture->about.scope);
    bpf_fds_free(capture->fds);
    g_free(capture);
}

const struct description *capture_description(const struct capture *capture)
{
    return &capture->about;
}

bool capture_finds_files(const struct capture *capture, GError **error)
{
    return capture->state->mappings_work ||
           fail(error, "samples will have no user frames: this kernel keeps its memory maps in a "
                       "form that aggprof does not know; upgrade aggprof");
}

struct file_matcher capture_file_matcher(const struct capture *capture)
{
    return (struct file_matcher){PROGRAM(capture, verify), self_test_match_file};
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
    if (!capture_pass_filters(capture, error))
        return false;
    if (!perf_events_open(capture, error))
        return false;
    if (!process_hooks_attach(capture, error))
        return false;
    if (!scope_attach(capture, request, error))
        return false;
    if (!program_attach(capture->fds, PROGRAM(capture, mmap), "vm_unmapped_area", error))
        return false;
    if (!memory_hooks_attach(capture, error))
        return false;
    if (!usage_hooks_attach(capture, error))
        return false;
    return wait_hooks_attach(capture, error);
}

bool capture_note_mapped_files(struct capture *capture, GError **error)
{
    return program_visit_tasks(PROGRAM(capture, mapped), error);
}

bool capture_start(struct capture *capture, GError **error)
{
    if (!process_hooks_name_running(capture, error))
        return false;
    if (!sides_begin(capture, error))
        return false;
    capture->state->counting = true;
    return wait_hooks_enter_sleepers(capture, error);
}

uint64_t capture_map_bytes(const struct capture *capture)
{
    g_autoptr(GPtrArray) maps = bpf_fds_names(capture->fds, "map_");
    uint64_t bytes = 0;

    for (guint i = 0; i < maps->len; i++) {
        g_autofree char *path =
            g_strdup_printf("/proc/self/fdinfo/%d", bpf_fds_get(capture->fds, maps->pdata[i]));

        bytes += file_field(path, "memlock:");
    }
    return bytes;
}
