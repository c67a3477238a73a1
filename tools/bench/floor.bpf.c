/* The yardstick for the cost of waits: programs that only take the time, on the same three hooks.
 */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "Dual BSD/GPL";

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u64));
} times SEC(".maps");

#define TAKE_THE_TIME(hook)                               \
    SEC("raw_tp/" #hook) int hook(void *context)          \
    {                                                     \
        const __u32 zero = 0;                             \
        __u64 *time = bpf_map_lookup_elem(&times, &zero); \
                                                          \
        if (time)                                         \
            *time = bpf_ktime_get_ns();                   \
        return 0;                                         \
    }

TAKE_THE_TIME(sched_switch)
TAKE_THE_TIME(contention_begin)
TAKE_THE_TIME(contention_end)
