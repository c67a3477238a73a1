/* Reads hardware events for user space, which has no descriptors for those of a pinned capture. */
#include "globals.h"

struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __uint(map_flags, BPF_F_PRESERVE_ELEMS);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
} hardware_events SEC(".maps");

/* Run on the event's CPU, with its index. Returns whether it has left the times in the state. */
SEC("raw_tp")
int aggprof_times(struct bpf_raw_tracepoint_args *context)
{
    struct bpf_perf_event_value value;

    if (bpf_perf_event_read_value(&hardware_events, (__u32)context->args[0], &value, sizeof(value)))
        return false;
    state.event_times = (struct event_stats){.running = value.running,
                                             .multiplexed = value.enabled - value.running};
    return true;
}
