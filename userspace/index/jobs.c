#include "index/jobs.h"
#include "base/error.h"
#include "base/files.h"
#include "base/times.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A child that takes longer than this no longer holds up the queue, or a window's names. */
#define SLOW (5 * SECOND)
#define TIME_LIMIT (60 * SECOND)
#define MOST_BUSY 4
/*
 * For all children together, slow ones included, and those that a hung file system keeps from
 * dying. Each starts with a small share, and is run again with a large one if that is too little.
 */
#define MEMORY GIB
#define SMALL_SHARE (96 * MIB)
#define LARGE_SHARE (MEMORY - 3 * SMALL_SHARE)

struct job {
    struct index_request request;
    pid_t child;
    int pidfd, output;
    int64_t started;
    bool killed;
};

struct jobs {
    struct file_matcher matcher;
    void (*done)(void *context, const struct job_result *result);
    void *context;
    int epoll;
    GQueue waiting, waiting_large, waiting_ahead;
    GPtrArray *running;
};

static void job_free(void *item)
{
    struct job *job = item;

    if (job->child > 0)
        kill(job->child, SIGKILL);
    descriptor_close(&job->pidfd);
    descriptor_close(&job->output);
    g_free(job->request.sampled.path);
    g_free(job);
}

struct jobs *jobs_new(struct file_matcher matcher,
                      void (*done)(void *context, const struct job_result *result), void *context,
                      GError **error)
{
    struct jobs jobs = {.matcher = matcher,
                        .done = done,
                        .context = context,
                        .epoll = epoll_create1(EPOLL_CLOEXEC)};

    if (jobs.epoll < 0) {
        (void)fail(error, "cannot watch indexing children: %s", g_strerror(errno));
        return NULL;
    }
    jobs.running = g_ptr_array_new_with_free_func(job_free);
    return g_memdup2(&jobs, sizeof(jobs));
}

void jobs_free(struct jobs *jobs)
{
    g_queue_clear_full(&jobs->waiting, job_free);
    g_queue_clear_full(&jobs->waiting_large, job_free);
    g_queue_clear_full(&jobs->waiting_ahead, job_free);
    g_ptr_array_unref(jobs->running);
    close(jobs->epoll);
    g_free(jobs);
}

static void queue_add(GQueue *queue, const struct index_request *request, uint64_t memory)
{
    struct job *job = g_new(struct job, 1);

    *job = (struct job){.request = *request, .pidfd = -1, .output = -1};
    job->request.sampled.path = g_strdup(request->sampled.path);
    job->request.memory = memory;
    job->request.can_have_more = memory == SMALL_SHARE;
    g_queue_push_tail(queue, job);
}

void jobs_add(struct jobs *jobs, const struct index_request *request)
{
    queue_add(request->sampled.is_ahead ? &jobs->waiting_ahead : &jobs->waiting, request,
              SMALL_SHARE);
}

void jobs_hasten(struct jobs *jobs, const struct sampled_file *sampled)
{
    for (guint i = 0; i < jobs->running->len; i++) {
        struct sampled_file *running = &((struct job *)jobs->running->pdata[i])->request.sampled;

        running->is_ahead &= running->id != sampled->id;
    }
    for (GList *each = jobs->waiting_ahead.head; each; each = each->next) {
        struct job *job = each->data;

        if (job->request.sampled.id == sampled->id) {
            struct index_request request = job->request;

            request.sampled = *sampled;
            queue_add(request.can_have_more ? &jobs->waiting : &jobs->waiting_large, &request,
                      request.memory);
            g_queue_delete_link(&jobs->waiting_ahead, each);
            job_free(job);
            return;
        }
    }
}

int jobs_fd(const struct jobs *jobs)
{
    return jobs->epoll;
}

static guint jobs_busy(const struct jobs *jobs, int64_t now, bool with_ahead)
{
    guint busy = 0;

    for (guint i = 0; i < jobs->running->len; i++) {
        const struct job *job = jobs->running->pdata[i];

        busy += now - job->started < SLOW && (with_ahead || !job->request.sampled.is_ahead);
    }
    return busy;
}

int64_t jobs_deadline(const struct jobs *jobs)
{
    const int64_t now = time_now(CLOCK_MONOTONIC);
    int64_t deadline = INT64_MAX;

    for (guint i = 0; i < jobs->running->len; i++) {
        const struct job *job = jobs->running->pdata[i];
        const int64_t next = job->started + (now - job->started < SLOW ? SLOW : TIME_LIMIT);

        if (!job->killed)
            deadline = MIN(deadline, next);
    }
    return deadline;
}

static bool job_start(struct jobs *jobs, struct job *job)
{
    struct epoll_event readable = {.events = EPOLLIN};

    job->started = time_now(CLOCK_MONOTONIC);
    job->output = memfd_create("index", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (job->output < 0)
        return false;
    job->child = child_start(&job->request, &jobs->matcher, job->output);
    if (job->child < 0)
        return false;
    job->pidfd = (int)syscall(SYS_pidfd_open, job->child, 0);
    /* Failing that, the child is still found and reaped at its deadline. */
    epoll_ctl(jobs->epoll, EPOLL_CTL_ADD, job->pidfd, &readable);
    return true;
}

static GBytes *job_output(const struct job *job)
{
    if (fcntl(job->output, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE))
        return NULL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(job->output, FALSE, NULL);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

/* Returns whether the job's child has gone. */
static bool job_check(struct jobs *jobs, struct job *job, int64_t now)
{
    struct job_result result = {job->request.sampled.id, NULL, OUTCOME_STUCK};
    int status = -1;

    if (!waitpid(job->child, &status, WNOHANG)) {
        if (!job->killed && now - job->started >= TIME_LIMIT) {
            job->killed = true;
            kill(job->child, SIGKILL);
            jobs->done(jobs->context, &result);
        }
        return false;
    }
    job->child = 0;
    epoll_ctl(jobs->epoll, EPOLL_CTL_DEL, job->pidfd, NULL);
    result.outcome = WIFEXITED(status) ? WEXITSTATUS(status) : OUTCOME_FAILED;
    /* In the sandbox, some ways of running out of memory end in a crash. */
    const bool starved = result.outcome == OUTCOME_NEEDS_MEMORY ||
                         (WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV) ||
                         (result.outcome == OUTCOME_FAILED && lseek(job->output, 0, SEEK_END) > 0);

    if (!job->killed && starved && job->request.can_have_more) {
        queue_add(job->request.sampled.is_ahead ? &jobs->waiting_ahead : &jobs->waiting_large,
                  &job->request, LARGE_SHARE);
    } else if (!job->killed) {
        g_autoptr(GBytes) index = result.outcome == OUTCOME_INDEXED ? job_output(job) : NULL;

        result.index = index;
        jobs->done(jobs->context, &result);
    }
    return true;
}

static uint64_t jobs_memory_left(const struct jobs *jobs)
{
    uint64_t left = MEMORY;

    for (guint i = 0; i < jobs->running->len; i++)
        left -= ((const struct job *)jobs->running->pdata[i])->request.memory;
    return left;
}

/* A job waits for the memory of those that are about to end, but not for that of slow ones. */
static void queue_advance(struct jobs *jobs, GQueue *queue, guint most_busy, int64_t now)
{
    for (struct job *job;
         (job = g_queue_peek_head(queue)) && jobs_busy(jobs, now, true) < most_busy;) {
        const uint64_t left = jobs_memory_left(jobs);

        if (job->request.memory > left && jobs_busy(jobs, now, true))
            return;
        g_queue_pop_head(queue);
        job->request.memory = MIN(job->request.memory, left);
        if (left >= SMALL_SHARE && job_start(jobs, job)) {
            g_ptr_array_add(jobs->running, job);
        } else {
            jobs->done(jobs->context,
                       &(struct job_result){job->request.sampled.id, NULL, OUTCOME_FAILED});
            job_free(job);
        }
    }
}

void jobs_advance(struct jobs *jobs)
{
    const int64_t now = time_now(CLOCK_MONOTONIC);

    for (guint i = jobs->running->len; i-- > 0;)
        if (job_check(jobs, jobs->running->pdata[i], now))
            g_ptr_array_remove_index_fast(jobs->running, i);
    queue_advance(jobs, &jobs->waiting_large, MOST_BUSY, now);
    queue_advance(jobs, &jobs->waiting, MOST_BUSY, now);
    queue_advance(jobs, &jobs->waiting_ahead, 1, now);
}

void jobs_wait(struct jobs *jobs, int64_t deadline)
{
    for (;;) {
        jobs_advance(jobs);
        const int64_t now = time_now(CLOCK_MONOTONIC);
        const int64_t next = jobs_deadline(jobs);

        if (now >= deadline ||
            (!jobs_busy(jobs, now, false) && !jobs->waiting.length && !jobs->waiting_large.length))
            return;
        time_poll(&(struct pollfd){.fd = jobs->epoll, .events = POLLIN}, 1, MIN(deadline, next));
    }
}
