#include "globals.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

const volatile struct settings settings;
struct state state;

/*
 * No program reads these. User space puts the one into the other, because an update to a map of
 * maps returns only when the programs that are running have finished.
 */
ARRAY(sync_inner, __u32, 1);

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
    __uint(max_entries, 1);
    __type(key, __u32);
    __array(values, struct sync_inner_map);
} sync_outer SEC(".maps");
