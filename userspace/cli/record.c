#include "base/error.h"
#include "base/printable.h"
#include "base/times.h"
#include "cli/options.h"
#include "cli/output.h"
#include "collector/loop.h"
#include "collector/pid_watch.h"
#include "collector/workload.h"
#include "host/privileges.h"
#include "store/codec.h"
#include "store/envelope.h"
#include "summary/merge.h"

#include <signal.h>

#define DEFAULT_FREQUENCY 99
#define PREVIEW_ROWS 10
/* A recording stops here, while it is still sure to fit in one file. */
#define MOST_ITEMS (MOST_SUMMARY_ITEMS / 2)

struct recording {
    struct arguments *arguments;
    struct workload workload; /* its PID is 0 without a command */
    bool cannot_run;
    struct summary *summary;
};

static bool recording_take(void *context, const struct summary *summary,
                           G_GNUC_UNUSED GError **error)
{
    struct recording *recording = context;

    summary_merge(recording->summary, summary, NULL);
    return true;
}

/* Captures until something ends it. `signal` is then what to tell a command that still runs. */
static bool recording_run(struct recording *recording, struct loop *loop, struct pid_watch *watch,
                          struct signalfd_siginfo *signal, GError **error)
{
    const struct arguments *arguments = recording->arguments;
    const struct sink sink = {recording_take, recording};
    const int64_t start = time_now(CLOCK_MONOTONIC);
    const int64_t end = arguments->duration ? start + arguments->duration : INT64_MAX;

    for (int64_t cut = start + MINUTE;;) {
        const enum wake wake = loop_wait(loop, MIN(cut, end), pid_watch_fd(watch), signal);

        if (wake == WAKE_WATCHED && !pid_watch_all_ended(watch))
            continue;
        if (wake == WAKE_SIGNAL && signal->ssi_signo != SIGUSR1)
            return true;
        *signal = (struct signalfd_siginfo){.ssi_signo = wake == WAKE_WATCHED ? 0 : SIGTERM};
        if (wake == WAKE_WATCHED || (wake == WAKE_DEADLINE && end <= cut))
            return true;
        cut = time_now(CLOCK_MONOTONIC) + MINUTE;
        if (!loop_cut(loop, sink, MIN(cut, end), error))
            return false;
        if (summary_items(recording->summary) > MOST_ITEMS) {
            error_say(
                "the recording ends here: its file is full; use aggprof daemon for long runs");
            signal->ssi_signo = 0;
            return true;
        }
    }
}

static void recording_preview(const struct recording *recording, const char *path, size_t bytes)
{
    struct report report = {.top = PREVIEW_ROWS};
    g_autofree char *size = size_text(bytes);
    g_autofree char *word = g_strconcat(*path == '-' ? "./" : "", path, NULL);
    g_autofree char *quoted = g_regex_match_simple("^[-\\w./]+$", word, G_REGEX_RAW, 0)
                                  ? g_strdup(word)
                                  : g_shell_quote(word);
    g_autofree char *shown = printable(quoted);

    g_autoptr(view_t) view =
        view_new(&(struct view_options){.detail = format_detail(&text_format, &report)});
    view_add(view, recording->summary, recording->summary->windows);
    report.view = view;
    output_attach(&report, stderr);
    text_format.print(&report);
    fprintf(stderr, "\nWrote %s. To see more: aggprof dump %s\n", size, shown);
}

/* With a command, it is the command's end that counts, and not that of the -p processes. */
static struct pid_watch *recording_watch(const struct recording *recording, GError **error)
{
    const GArray *pids = recording->arguments->request.pids;
    g_autoptr(pid_watch_t) named = pid_watch_open((const int32_t *)pids->data, pids->len, error);

    if (named && recording->workload.pid)
        return pid_watch_open(&recording->workload.pid, 1, error);
    return g_steal_pointer(&named);
}

static bool recording_make(struct recording *recording, GError **error)
{
    struct arguments *arguments = recording->arguments;
    const char *path = arguments->output ? arguments->output : DEFAULT_RECORDING;
    struct workload *workload = recording->workload.pid ? &recording->workload : NULL;
    struct signalfd_siginfo signal = {0};

    g_autoptr(pid_watch_t) watch =
        privileges_suffice(error) ? recording_watch(recording, error) : NULL;
    g_autoptr(output_t) output = watch ? output_open(path, error) : NULL;
    if (!output)
        return false;
    g_autoptr(loop_t) loop = loop_start(
        arguments, NULL, output_privileges(output) | (workload ? PRIVILEGE(CAP_KILL) : 0), error);
    if (!loop)
        return false;
    recording->cannot_run = workload && !workload_release(workload, error);
    if (recording->cannot_run)
        return false;
    if (!workload && !arguments->duration && !arguments->quiet)
        error_say("recording; press Ctrl-C to stop");

    const bool finished =
        recording_run(recording, loop, watch, &signal, error) &&
        loop_cut(loop, (struct sink){recording_take, recording}, INT64_MAX, error);
    if (workload && signal.ssi_signo)
        workload_forward(workload, &signal);
    g_autoptr(GBytes) bytes =
        finished ? envelope_pack(recording->summary, PACK_QUICKLY, error) : NULL;
    if (!bytes || !output_write(output, bytes, error))
        return false;
    if (!arguments->quiet)
        recording_preview(recording, path, g_bytes_get_size(bytes));
    return true;
}

static int record_run(struct arguments *arguments)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(summary_t) summary = summary_new();
    struct recording recording = {.arguments = arguments, .summary = summary};
    struct request *request = &arguments->request;
    const bool has_command = arguments->words[0];

    if (!loop_prepare(arguments, DEFAULT_FREQUENCY, &error) ||
        (has_command && !workload_fork(&recording.workload, arguments->words, &error)))
        return options_report(&record_command, arguments, error);
    if (arguments->duration)
        request->window = MIN(MINUTE, arguments->duration);
    if (!arguments->whole_machine && !request->pids->len && !request->cgroups->len)
        request->exec_pid = recording.workload.pid;

    const int ours = recording_make(&recording, &error)
                         ? STATUS_DONE
                         : options_report(&record_command, arguments, error);
    const int theirs = has_command ? workload_wait(&recording.workload) : STATUS_DONE;
    return ours == STATUS_DONE || recording.cannot_run ? theirs : ours;
}

static const struct option_group record_options = {
    "Options",
    (const struct option_spec[]){
        {"output", 'o', "FILE", option_text, SLOT(output),
         .help = "The file to write (default " DEFAULT_RECORDING ")"},
        {"duration", 'd', "DURATION", option_duration, SLOT(duration), MILLISECOND, INT64_MAX,
         "Stop after this long; a command is then sent SIGTERM"},
        {"quiet", 'q', NULL, option_flag, SLOT(quiet), .help = "Do not print the top rows"},
        {0},
    },
};

const struct command record_command = {
    .name = "record",
    .summary = "Capture once, into one file",
    .usage = "[OPTION...] [-- COMMAND...]",
    .details = "Profile a command, some processes, a cgroup or the whole machine, and write one "
               "summary file. It ends with the command, the duration, the last -p process or "
               "Ctrl-C. With -a, -p or --cgroup, a command only sets the duration. The exit status "
               "is the command's, or 125 if aggprof itself failed.",
    .examples = "  sudo aggprof record -- make -j8\n"
                "  sudo aggprof record -p \"$(pidof redis-server)\" -d 30s -o redis.aggprof\n"
                "  sudo aggprof record -e page-faults/period=1/ --filter 'uid == postgres' -d 10s\n"
                "  sudo aggprof record --cgroup /system.slice/nginx.service -F 999 -d 10s\n",
    .groups = {&record_options, &capture_options, &cache_options},
    .takes = TAKES_COMMAND,
    .run = record_run,
};
