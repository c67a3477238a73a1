/*
 * The kernel functions that the programs call where a kernel has them. Each is compiled as a helper
 * with a number that none has, and userspace/capture/skeleton.c points it at the real function.
 */
#pragma once

enum kfunc {
    KFUNC_RDONLY_CAST,
    KFUNC_GET_KMEM_CACHE,
    KFUNCS
};

#define KFUNC_PLACEHOLDER(kfunc) (0x0a66ca00L + (kfunc))
