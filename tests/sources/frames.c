/*
 * frames SECONDS JOB...: spends that long on each job, in a thread of the job's name. The jobs
 * change stacks, or start processes and threads, in each of the ways that programs do.
 */
#include "../workloads/work.h"

#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <ucontext.h>

#define STACK_BYTES (256 << 10)

#ifdef __x86_64__
#define BASE_REGISTER "r13"
#define CLEAR_BASE "xor %%r13d, %%r13d"
#else
#define BASE_REGISTER "x20"
#define CLEAR_BASE "mov x20, 0"
#endif

void by_register(void (*function)(void), void *top);
void by_frame_pointer(void (*function)(void), void *top);
void by_expression(void (*function)(void), void *top);
void start_stack(void (*function)(void), void *top, void (*return_address)(void));
void fiber_end(void);

static double seconds;
static jmp_buf back;
static char *top;

static NOINLINE void spin(void)
{
    burn(seconds);
}

/* It takes the register that by_register counts on, and the frames below it save none. */
static NOINLINE void clobber(void)
{
    __asm__ volatile(CLEAR_BASE ::: BASE_REGISTER);
    spin();
}

static NOINLINE void fiber(void)
{
    spin();
    longjmp(back, 1);
}

static NOINLINE void handler(int number)
{
    (void)number;
    spin();
}

static NOINLINE void signal_self(void)
{
    raise(SIGUSR1);
}

static NOINLINE void make_context(void)
{
    ucontext_t context;

    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = top - STACK_BYTES, .ss_size = STACK_BYTES};
    context.uc_link = NULL;
    makecontext(&context, fiber, 0);
    setcontext(&context);
}

static NOINLINE void *thread_end(void *nothing)
{
    return nothing;
}

static NOINLINE int child_end(void *nothing)
{
    return nothing != NULL;
}

static NOINLINE void start_child(const char *how)
{
    pthread_t thread;
    pid_t child = 0;

    if (!strcmp(how, "thread")) {
        pthread_create(&thread, NULL, thread_end, NULL);
        pthread_join(thread, NULL);
        return;
    }
    if (!strcmp(how, "spawn"))
        posix_spawn(&child, "/nothing", NULL, NULL, (char *[]){"nothing", NULL}, NULL);
    else if (!strcmp(how, "clone"))
        clone(child_end, top, SIGCHLD, NULL);
    else if (!(strcmp(how, "fork") ? vfork() : fork())) /* NOLINT: vfork is what is tested */
        _exit(0);
    wait(NULL);
}

static NOINLINE void job(const char *name)
{
    const double end = seconds_on(CLOCK_MONOTONIC) + seconds;

    if (setjmp(back))
        return;
    if (!strcmp(name, "register"))
        by_register(clobber, top);
    else if (!strcmp(name, "pointer"))
        by_frame_pointer(spin, top);
    else if (!strcmp(name, "expression"))
        by_expression(spin, top);
    else if (!strcmp(name, "signal"))
        by_register(signal_self, top);
    else if (!strcmp(name, "context"))
        make_context();
    else if (!strcmp(name, "null") || !strcmp(name, "planted"))
        start_stack(fiber, top, *name == 'n' ? NULL : fiber_end);
    else
        while (seconds_on(CLOCK_MONOTONIC) < end)
            start_child(name);
}

int main(int argc, char **argv)
{
    static char stacks[2][STACK_BYTES] __attribute__((aligned(16)));

    seconds = number(argc, argv, 1, 0);
    top = stacks[0] + STACK_BYTES;
    sigaltstack(&(stack_t){.ss_sp = stacks[1], .ss_size = STACK_BYTES}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    for (int i = 2; i < argc; i++) {
        prctl(PR_SET_NAME, argv[i]);
        job(argv[i]);
        prctl(PR_SET_NAME, "frames");
    }
    return 0;
}
