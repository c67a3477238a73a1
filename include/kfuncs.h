/*
 * The kernel functions that the programs call where a kernel has them. Each is compiled as a helper
 * with a number that none has, and userspace/capture/object.c points it at the real function.
 */
#pragma once

enum kernel_call {
    CALL_RDONLY_CAST,
    CALL_GET_KMEM_CACHE,
    KERNEL_CALLS
};

#define CALL_PLACEHOLDER(call) (0x0a66ca00L + (call))
