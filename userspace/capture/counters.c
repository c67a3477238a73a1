#include "capture/counters.h"
#include "base/error.h"
#include "base/files.h"
#include "capture/catalog.h"
#include "capture/host.h"
#include "capture/internal.h"
#include "capture/pmu.h"
#include "capture/privileges.h"
#include "capture/program.h"

#include <bpf/bpf.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TRIAL_PERIOD 1000000

struct counter {
    int event, link;
    uint32_t profile;
    enum event_kind kind;
};

static void counter_close(void *item)
{
    struct counter *counter = item;

    descriptor_close(&counter->link);
    descriptor_close(&counter->event);
}

GArray *counters_new(void)
{
    GArray *counters = g_array_new(FALSE, FALSE, sizeof(struct counter));

    g_array_set_clear_func(counters, counter_close);
    return counters;
}

static struct bpf_program *trace_program(const struct capture *capture, uint32_t profile)
{
    g_autofree char *name = g_strdup_printf("aggprof_trace%u", profile);

    return bpf_object__find_program_by_name(capture->programs->obj, name);
}

static struct bpf_program *counter_program(const struct capture *capture, uint32_t profile)
{
    const struct event *event = capture->request->events->pdata[profile];

    return event->kind == EVENT_TRACEPOINT ? trace_program(capture, profile)
                                           : capture->programs->progs.aggprof_sample;
}

void counters_configure(struct capture *capture)
{
    bpf_program__set_autoload(capture->programs->progs.aggprof_sample, false);
    for (uint32_t profile = 0; profile < PROFILES; profile++)
        bpf_program__set_autoload(trace_program(capture, profile), false);
    for (uint32_t profile = 0; profile < capture->request->events->len; profile++)
        if (((const struct event *)capture->request->events->pdata[profile])->kind != EVENT_WAITS)
            bpf_program__set_autoload(counter_program(capture, profile), true);
}

static const char *open_remedy(const struct event *event, int cause)
{
    if (cause == EMFILE)
        return "raise the limit on open files";
    if (event->kind == EVENT_BREAKPOINT && cause == ENOSPC)
        return "x86 has four breakpoints, which debuggers share, so ask for fewer";
    if (event->kind == EVENT_HARDWARE && cause == ENOENT)
        return "this machine has no PMU with that event, as is usual in a virtual one, so see "
               "aggprof check for those it has";
    if (event->kind == EVENT_HARDWARE && (cause == EOPNOTSUPP || cause == EINVAL))
        return "its PMU cannot sample it like this, so try without modifiers, or see aggprof check";
    if (cause == EACCES || cause == EPERM)
        return "run as root, with perf_event_open() allowed by seccomp and lockdown";
    return "see aggprof check for the events of this host";
}

static bool open_explain(const struct event *event, int cause, GError **error)
{
    const int64_t paranoid = host_sysctl("perf_event_paranoid", 0);
    const int64_t fastest = host_sysctl("perf_event_max_sample_rate", INT64_MAX);

    if (event->attr.freq && event->attr.sample_freq > (uint64_t)fastest)
        return fail(error,
                    "cannot sample %s at %llu Hz: kernel.perf_event_max_sample_rate is %" PRId64
                    "; lower the rate",
                    event->name, event->attr.sample_freq, fastest);
    if (cause == EACCES && paranoid > 2 && !privilege_is_held(CAP_SYS_ADMIN))
        return fail(error,
                    "cannot open the event %s: kernel.perf_event_paranoid is %" PRId64
                    "; add CAP_SYS_ADMIN, or set it to 2",
                    event->name, paranoid);
    return fail(error, "cannot open the event %s: %s; %s", event->name, g_strerror(cause),
                open_remedy(event, cause));
}

static int perf_open(const struct event *event, int source, pid_t pid, int cpu)
{
    struct perf_event_attr attr = event_attr(event, source);

    attr.disabled = 1;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    return (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool counter_open(struct capture *capture, uint32_t profile, int source, uint32_t cpu,
                         GError **error)
{
    const struct event *event = capture->request->events->pdata[profile];
    struct counter counter = {perf_open(event, source, -1, (int)cpu), -1, profile, event->kind};
    uint64_t id = 0;

    if (counter.event < 0)
        return errno == ENODEV /* the CPU is offline */ || open_explain(event, errno, error);
    ioctl(counter.event, PERF_EVENT_IOC_ID, &id);
    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = id * PROFILES + profile);
    counter.link = bpf_link_create(bpf_program__fd(counter_program(capture, profile)),
                                   counter.event, BPF_PERF_EVENT, &options);
    g_array_append_val(capture->counters, counter);
    return counter.link >= 0 ||
           fail(error, "cannot attach to the event %s: %s; %s", event->name,
                g_strerror(-counter.link),
                event->kind == EVENT_TRACEPOINT
                    ? "kprobes, uprobes and ftrace's own events cannot be profiled"
                    : "try it without modifiers");
}

static bool profile_open(struct capture *capture, uint32_t profile, GError **error)
{
    const struct event *event = capture->request->events->pdata[profile];
    const guint before = capture->counters->len;

    for (uint32_t cpu = 0; cpu < capture->settings.layout.cpus; cpu++) {
        for (int source = 0; source < event->source_count; source++)
            if (source_has_cpu(&event->sources[source], cpu) &&
                !counter_open(capture, profile, source, cpu, error))
                return false;
        if (event->kind == EVENT_TRACEPOINT && capture->counters->len > before)
            break;
    }
    return capture->counters->len > before || event->kind == EVENT_WAITS ||
           open_explain(event, ENODEV, error);
}

bool counters_open(struct capture *capture, GError **error)
{
    struct rlimit files;

    /* Two descriptors for each profile and CPU soon pass the usual soft limit. */
    if (!getrlimit(RLIMIT_NOFILE, &files)) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    for (uint32_t profile = 0; profile < capture->request->events->len; profile++)
        if (!profile_open(capture, profile, error))
            return false;
    return true;
}

/* A tracepoint's event only holds its program, which runs whether or not the event is on. */
void counters_switch(const GArray *counters, bool on)
{
    for (guint i = 0; i < counters->len; i++) {
        const struct counter *counter = &g_array_index(counters, struct counter, i);

        if (counter->kind != EVENT_TRACEPOINT)
            ioctl(counter->event, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }
}

void counters_account(const struct capture *capture, struct account *accounts)
{
    memset(accounts, 0, PROFILES * sizeof(*accounts));
    for (guint i = 0; i < capture->counters->len; i++) {
        const struct counter *counter = &g_array_index(capture->counters, struct counter, i);
        struct account *account = &accounts[counter->profile];
        struct {
            uint64_t value, enabled, running;
        } times;

        if (counter->kind == EVENT_TRACEPOINT)
            account->skipped = program_skipped_runs(counter_program(capture, counter->profile));
        if (counter->kind == EVENT_HARDWARE &&
            read(counter->event, &times, sizeof(times)) == sizeof(times)) {
            account->running += times.running;
            account->multiplexed += times.enabled - times.running;
        }
    }
}

GPtrArray *counters_available(void)
{
    GPtrArray *names = catalog_names(false);

    pmu_list(names, PMU_DIRECTORY);
    for (guint i = names->len; i-- > 0;) {
        g_autoptr(event_t) event = event_parse(names->pdata[i], PMU_DIRECTORY, NULL);

        if (event)
            event->attr.sample_period = TRIAL_PERIOD;
        auto_close int fd = event && event->source_count ? perf_open(event, 0, 0, -1) : -1;
        if (fd < 0 && !(event && event->kind == EVENT_WAITS && privileges_suffice(NULL)))
            g_ptr_array_remove_index(names, i);
    }
    return names;
}
