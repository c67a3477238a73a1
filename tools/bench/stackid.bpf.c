/* The yardstick for the cost of a sample: two bpf_get_stackid calls, and nothing else. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "Dual BSD/GPL";

struct {
    __uint(type, BPF_MAP_TYPE_STACK_TRACE);
    __uint(max_entries, 4096);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, 127 * sizeof(__u64));
} stacks SEC(".maps");

SEC("perf_event")
int stackid(void *context)
{
    bpf_get_stackid(context, &stacks, 0);
    bpf_get_stackid(context, &stacks, BPF_F_USER_STACK);
    return 0;
}
