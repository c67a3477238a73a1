#include "capture/wakeup.h"
#include "capture/handle.h"

int wakeup_fd(const struct capture *capture)
{
    return MAP(capture, wakeups);
}

void wakeup_acknowledge(struct capture *capture)
{
    /* The records carry nothing. These two pair with the kernel's ring buffer code. */
    __atomic_store_n(capture->wakeups_read,
                     __atomic_load_n(capture->wakeups_written, __ATOMIC_ACQUIRE), __ATOMIC_RELEASE);
    /* The swap and the fence pair with the swap in wakeup_send. */
    __atomic_exchange_n(&capture->state->wakeup_pending, 0, __ATOMIC_SEQ_CST);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
