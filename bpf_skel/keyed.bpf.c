#include "keyed.h"

__noinline __u64 keyed_name(__u64 hash, __u64 name)
{
    for (int at = 0; at < NAME_BYTES; at += HASH_PIECE_BYTES) {
        union hash_piece piece = {};
        const long bytes =
            bpf_probe_read_kernel_str(piece.text, HASH_PIECE_BYTES + 1, (void *)(name + at));

        hash = hash_piece(CAPTURE_KEY, hash, &piece);
        if (bytes <= HASH_PIECE_BYTES)
            break;
    }
    return hash;
}
