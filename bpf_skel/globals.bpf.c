#include "globals.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

const volatile struct settings settings;
struct state state;

struct token_map {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u32);
} token SEC(".maps");

/* No program reads it. User space puts the token in, which returns once running programs end. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
    __uint(max_entries, 1);
    __type(key, __u32);
    __array(values, struct token_map);
} turnstile SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 1 << PAGE_SHIFT);
} bell SEC(".maps");

/*
 * A ring buffer has a lock. Whoever sets bell_rung is its only user until user space has read the
 * record and cleared the flag, so nobody ever waits for that lock, not even in an NMI.
 */
__noinline int bell_ring(void)
{
    __u64 nothing = 0;

    if (state.bell_rung || __sync_val_compare_and_swap(&state.bell_rung, 0, 1))
        return 0;
    if (bpf_ringbuf_output(&bell, &nothing, sizeof(nothing), BPF_RB_FORCE_WAKEUP))
        state.bell_rung = 0;
    return 0;
}

__noinline __u64 name_hash(__u64 hash, __u64 name)
{
    for (int at = 0; at < NAME_BYTES; at += HASH_PIECE_BYTES) {
        union hash_piece piece = {};
        const long bytes =
            bpf_probe_read_kernel_str(piece.text, HASH_PIECE_BYTES + 1, (void *)(name + at));

        hash = hash_piece(hash, &piece);
        if (bytes <= HASH_PIECE_BYTES)
            break;
    }
    return hash;
}
