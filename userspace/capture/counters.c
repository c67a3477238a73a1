#include "capture/counters.h"
#include "base/error.h"
#include "base/files.h"
#include "capture/event.h"
#include "capture/host.h"
#include "capture/internal.h"
#include "capture/privileges.h"

#include <bpf/bpf.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

struct counter {
    int event, link;
};

static void counter_close(void *item)
{
    struct counter *counter = item;

    /* An event that ran on without its program would try to write sample records. */
    ioctl(counter->event, PERF_EVENT_IOC_DISABLE, 0);
    descriptor_close(&counter->link);
    descriptor_close(&counter->event);
}

GArray *counters_new(void)
{
    GArray *counters = g_array_new(FALSE, FALSE, sizeof(struct counter));

    g_array_set_clear_func(counters, counter_close);
    return counters;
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
                cause == EMFILE ? "raise the limit on open files"
                                : "perf_event_open() must be built in, and allowed by seccomp");
}

static bool counter_open(struct capture *capture, uint32_t profile, int cpu, GError **error)
{
    const struct event *event = capture->request->events->pdata[profile];
    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = profile);
    struct perf_event_attr attr = event->attr;
    struct counter counter;

    attr.size = sizeof(attr);
    attr.disabled = 1;
    counter.event = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (counter.event < 0)
        return errno == ENODEV /* the CPU is offline */ || open_explain(event, errno, error);
    counter.link = bpf_link_create(bpf_program__fd(capture->programs->progs.aggprof_sample),
                                   counter.event, BPF_PERF_EVENT, &options);
    g_array_append_val(capture->counters, counter);
    return counter.link >= 0 ||
           fail(error, "cannot attach to the event %s: %s", event->name, g_strerror(-counter.link));
}

bool counters_open(struct capture *capture, GError **error)
{
    const struct layout *layout = &capture->settings.layout;
    struct rlimit files;

    /* Two descriptors for each profile and CPU soon pass the usual soft limit. */
    if (!getrlimit(RLIMIT_NOFILE, &files)) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    for (uint32_t profile = 0; profile < layout->profiles; profile++)
        for (uint32_t cpu = 0; cpu < layout->cpus; cpu++)
            if (!counter_open(capture, profile, (int)cpu, error))
                return false;
    return true;
}

void counters_enable(const GArray *counters)
{
    for (guint i = 0; i < counters->len; i++)
        ioctl(g_array_index(counters, struct counter, i).event, PERF_EVENT_IOC_ENABLE, 0);
}
