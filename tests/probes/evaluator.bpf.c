/* Runs the real evaluator on facts that user space made up. */
#include "filter.h"

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

bool filter_passes(__u32 profile, struct facts *facts);

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct facts);
} made_up SEC(".maps");

SEC("raw_tp")
int evaluate(void *context)
{
    __u32 zero = 0;

    return filter_passes(0, bpf_map_lookup_elem(&made_up, &zero));
}
