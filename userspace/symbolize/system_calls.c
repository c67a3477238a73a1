#include "symbolize/system_calls.h"

#include <asm/unistd.h>

#define SYSTEM_CALL(name) [__NR_##name] = #name,

static const char *const names[] = {
#include "system_calls.list"
    /* These have one number everywhere, and older headers lack them. */
    [454] = "futex_wake",
    [455] = "futex_wait",
    [456] = "futex_requeue",
};

uint32_t system_calls_add(struct dictionary *dictionary, uint32_t label)
{
    const uint32_t number = label - 1;
    char unnamed[sizeof("syscall_65535")];

    if (!label)
        return 0;
    g_snprintf(unnamed, sizeof(unnamed), "syscall_%u", number);
    return dictionary_add_string(
        dictionary, number < G_N_ELEMENTS(names) && names[number] ? names[number] : unnamed);
}
