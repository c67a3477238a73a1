#include "symbolize/idle.h"
#include "locks.h"
#include "summary/context.h"

#include <fnmatch.h>

enum verdict {
    VERDICT_UNSEEN,
    VERDICT_NONE,
    VERDICT_IDLE,
    VERDICT_HELD_UP,
    VERDICT_IDLE_IF_INNERMOST, /* of the language's functions; else it is running a job */
};

/* They wait for an event, a connection, input, a timer or a child. */
static const char *const idle_calls[] = {"epoll_wait",
                                         "epoll_pwait",
                                         "epoll_pwait2",
                                         "poll",
                                         "ppoll",
                                         "select",
                                         "pselect6",
                                         "io_uring_enter",
                                         "accept",
                                         "accept4",
                                         "read",
                                         "readv",
                                         "recvfrom",
                                         "recvmsg",
                                         "recvmmsg",
                                         "msgrcv",
                                         "mq_timedreceive",
                                         "nanosleep",
                                         "clock_nanosleep",
                                         "restart_syscall",
                                         "pause",
                                         "rt_sigsuspend",
                                         "rt_sigtimedwait",
                                         "wait4",
                                         "waitid",
                                         NULL};

/* Globs for functions that say what a wait is for. Each is built on those further in. */
static const struct {
    enum verdict verdict;
    const char *globs;
} functions[] = {
    /* C and C++ */
    {VERDICT_IDLE, "*pthread_cond_*wait* *pthread_*join* *sem_*wait* *cnd_*wait "
                   "std::condition_variable::*wait* g_cond_wait* uv_cond_*wait uv_sem_wait"},
    {VERDICT_HELD_UP, "*pthread_mutex_*lock* *pthread_rwlock_*lock std::__future_base::*wait*"},
    /* Go and Rust */
    {VERDICT_IDLE, "runtime.note*sleep* runtime.semasleep std::*Condvar::wait* std::thread::park* "
                   "parking_lot::condvar::*"},
    /* HotSpot and Java */
    {VERDICT_IDLE, "*Semaphore::*wait* java.lang.Object.wait* java.lang.Thread.sleep* "
                   "*$ConditionObject.await* *.ForkJoinPool.awaitWork *.SynchronousQueue.* "
                   "*.LinkedTransferQueue.* *.LockSupport.park*"},
    {VERDICT_HELD_UP, "ObjectMonitor::[eE]nter* ObjectSynchronizer::enter* "
                      "SafepointSynchronize::block VMThread::execute Mutex::lock* "
                      "*.AbstractQueued*Synchronizer.acquire* *.StampedLock.acquire* "
                      "*.FutureTask.get *.CompletableFuture.get *.CompletableFuture.join "
                      "*BlockingQueue.put *.ConcurrentBag.borrow"},
    {VERDICT_IDLE, "*.CountDownLatch.await"},
    /* Python: its locks and its GIL are made of what would be idle in C. */
    {VERDICT_HELD_UP, "PyThread_acquire_lock* take_gil PyEval_RestoreThread PyEval_AcquireThread "
                      "PyGILState_Ensure Future.result Queue.put Semaphore.acquire"},
    {VERDICT_IDLE, "Condition.wait Thread.join Thread._wait_for_tstate_lock"},
    {VERDICT_IDLE_IF_INNERMOST, "_worker _shutdown"},
    /* Ruby */
    {VERDICT_HELD_UP, "rb_mutex_lock do_mutex_lock gvl_acquire* thread_sched_wait_running_turn"},
    /* PostgreSQL, which waits for most things as for an event, and InnoDB */
    {VERDICT_HELD_UP, "ProcSleep LWLockAcquire* LWLockWaitForVar ProcWaitForSignal secure_write "
                      "SyncRepWaitForLSN WaitIO perform_spin_delay TransactionGroupUpdateXidStatus "
                      "PGSemaphoreLock lock_wait* log_write_up_to"},
};

struct idle {
    const struct dictionary *dictionary;
    GStrv globs[G_N_ELEMENTS(functions)];
    GArray *verdicts; /* a byte for each string */
};

struct idle *idle_new(const struct dictionary *dictionary)
{
    struct idle *idle = g_new(struct idle, 1);

    idle->dictionary = dictionary;
    idle->verdicts = g_array_new(FALSE, TRUE, sizeof(uint8_t));
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        idle->globs[i] = g_strsplit(functions[i].globs, " ", -1);
    return idle;
}

void idle_free(struct idle *idle)
{
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        g_strfreev(idle->globs[i]);
    g_array_unref(idle->verdicts);
    g_free(idle);
}

static enum verdict function_verdict(struct idle *idle, uint32_t function)
{
    uint8_t *verdict = ARRAY_AT(idle->verdicts, uint8_t, function);
    const char *whole = string_at(idle->dictionary, function);

    if (*verdict != VERDICT_UNSEEN)
        return *verdict;
    g_autofree char *name = g_strndup(whole, strcspn(whole, "("));

    *verdict = VERDICT_NONE;
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        for (char **glob = idle->globs[i]; *glob; glob++)
            if (!fnmatch(*glob, name, 0))
                *verdict = functions[i].verdict;
    return *verdict;
}

/* The outermost function that has a verdict knows best. */
static enum verdict stack_verdict(struct idle *idle, uint32_t stack, bool on_futex)
{
    const struct dictionary *dictionary = idle->dictionary;
    enum verdict verdict = VERDICT_NONE;
    bool in_language = false;

    for (; stack; stack = stack_at(dictionary, stack)->callers) {
        const struct frame *frame = leaf_of(dictionary, stack);
        const enum verdict own =
            frame->context == CONTEXT_USER ? function_verdict(idle, frame->function) : VERDICT_NONE;
        const bool innermost = frame->language && !in_language;

        /* The function that takes the GIL often has no symbol. */
        if (innermost && on_futex && g_str_equal(string_at(dictionary, frame->language), "python"))
            verdict = VERDICT_HELD_UP;
        if (own == VERDICT_IDLE || own == VERDICT_HELD_UP)
            verdict = own;
        else if (own == VERDICT_IDLE_IF_INNERMOST && innermost)
            verdict = VERDICT_IDLE;
        in_language |= innermost;
    }
    return verdict;
}

enum answer idle_judge(struct idle *idle, const struct labels *labels, const struct key *key)
{
    const char *call = string_at(idle->dictionary, key->syscall);

    if (labels->state == STATE_DISK || labels->state == STATE_RUNQUEUE ||
        (labels->flags & ROW_FOR_REPLY))
        return ANSWER_NO;
    if (labels->flags & ROW_OF_KERNEL)
        return ANSWER_YES;
    const enum verdict verdict = stack_verdict(idle, key->stack, g_str_has_prefix(call, "futex"));

    if (verdict == VERDICT_NONE ? g_strv_contains(idle_calls, call) : verdict == VERDICT_IDLE)
        return ANSWER_YES;
    return key->stack ? ANSWER_NO : ANSWER_UNKNOWN;
}
