/* Makes BPF_CORE_READ a plain load where the kernel allows it. */
#pragma once

#include "kernel_types.h"
#include "kfuncs.h"

static void *(*const kfunc_rdonly_cast)(const void *address,
                                        __u32 type) = (void *)KFUNC_PLACEHOLDER(KFUNC_RDONLY_CAST);

/*
 * A call to the helper costs many times what a load does. From 6.2 any address can be cast to a
 * kernel type and loaded from, with faults caught; these two types start with a plain number.
 */
static __always_inline long kernel_read(void *out, __u32 size, const void *address)
{
    if ((size != sizeof(__u64) && size != sizeof(__u32)) || !sample_data_is_filled())
        return bpf_probe_read_kernel(out, size, address);
    if (size == sizeof(__u64)) {
        const __u64 word =
            AT(timespec64, kfunc_rdonly_cast(address, bpf_core_type_id_kernel(struct timespec64)))
                ->tv_sec;

        __builtin_memcpy(out, &word, sizeof(word));
    } else {
        const __u32 half =
            AT(upid, kfunc_rdonly_cast(address, bpf_core_type_id_kernel(struct upid)))->nr;

        __builtin_memcpy(out, &half, sizeof(half));
    }
    return 0;
}

/* BPF_CORE_READ goes through this. */
#undef bpf_core_read
#define bpf_core_read(out, size, field) \
    kernel_read(out, size, (const void *)__builtin_preserve_access_index(field))
