#include "base/error.h"
#include "base/files.h"
#include "base/times.h"
#include "cli/capture_options.h"
#include "cli/commands.h"
#include "collector/loop.h"
#include "summary/merge.h"
#include "tui/panel.h"
#include "tui/screen.h"

#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

#define REFRESH SECOND
#define WINDOWS_SHOWN 10

struct top_options {
    struct capture_options capture;
    struct cache_options cache;
};

struct top {
    struct screen *screen;
    GQueue recent; /* of struct summary */
    int resizes;   /* a signalfd */
    int terminal;  /* an epoll of that and the keyboard */
};

static void top_show(struct top *top)
{
    struct view *view = panel_view_new();

    for (const GList *each = top->recent.head; each; each = each->next)
        view_add(view, each->data, ((const struct summary *)each->data)->windows);
    view_finish(view);
    screen_show(top->screen, view);
}

static bool top_take(void *context, const struct summary *summary, G_GNUC_UNUSED GError **error)
{
    struct top *top = context;

    g_queue_push_tail(&top->recent, summary_new());
    summary_merge(g_queue_peek_tail(&top->recent), summary, NULL);
    if (top->recent.length > WINDOWS_SHOWN)
        summary_free(g_queue_pop_head(&top->recent));
    top_show(top);
    return true;
}

static void top_watch_terminal(struct top *top)
{
    sigset_t resize;

    sigemptyset(&resize);
    sigaddset(&resize, SIGWINCH);
    sigprocmask(SIG_BLOCK, &resize, NULL);
    top->resizes = signalfd(-1, &resize, SFD_CLOEXEC | SFD_NONBLOCK);
    top->terminal = epoll_create1(EPOLL_CLOEXEC);
    epoll_ctl(top->terminal, EPOLL_CTL_ADD, top->resizes, &(struct epoll_event){.events = EPOLLIN});
    epoll_ctl(top->terminal, EPOLL_CTL_ADD, STDIN_FILENO, &(struct epoll_event){.events = EPOLLIN});
}

static bool top_serve(struct top *top, struct loop *loop, GError **error)
{
    struct signalfd_siginfo signal;

    top_watch_terminal(top);
    top_show(top);
    for (int64_t cut = time_now(CLOCK_MONOTONIC) + REFRESH;;) {
        const enum wake wake = loop_wait(loop, cut, top->terminal, &signal);

        if (wake == WAKE_SIGNAL && signal.ssi_signo != SIGUSR1)
            return true;
        if (wake != WAKE_WATCHED) {
            cut = time_now(CLOCK_MONOTONIC) + REFRESH;
            if (!loop_cut(loop, (struct sink){top_take, .context = top}, cut - REFRESH * 3 / 4,
                          error))
                return false;
        } else if (read(top->resizes, &signal, sizeof(signal)) > 0) {
            screen_resize(top->screen);
        } else if (!isatty(STDIN_FILENO) || !screen_take_keys(top->screen)) {
            return true;
        }
    }
}

static bool top_work(struct top_options *options, GError **error)
{
    struct request *request = &options->capture.request;

    request->window = REFRESH;
    if (!capture_options_complete(&options->capture, error))
        return false;
    g_autoptr(screen_t) screen = screen_new(error);
    g_autoptr(loop_t) loop = screen ? loop_start(request, &options->cache, NULL, 0, error) : NULL;
    struct top top = {screen, G_QUEUE_INIT, -1, -1};
    const bool done = loop && top_serve(&top, loop, error);

    g_queue_clear_full(&top.recent, (GDestroyNotify)summary_free);
    descriptor_close(&top.resizes);
    descriptor_close(&top.terminal);
    return done;
}

static int top_run(void *options, G_GNUC_UNUSED const struct invocation *invocation)
{
    g_autoptr(GError) error = NULL;

    return top_work(options, &error) ? STATUS_DONE : error_report(error);
}

const struct command top_command = {
    .name = "top",
    .summary = "Watch the machine live",
    .usage = "[OPTION...]",
    .examples = "  sudo aggprof top\n"
                "  sudo aggprof top -e cpu,offcpu -p \"$(pidof postgres)\"\n",
    .size = sizeof(struct top_options),
    .groups = {{&capture_group, offsetof(struct top_options, capture)},
               {&cache_group, offsetof(struct top_options, cache)}},
    .run = top_run,
};
