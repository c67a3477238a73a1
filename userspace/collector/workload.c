#include "collector/workload.h"
#include "base/error.h"
#include "base/files.h"
#include "collector/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Capabilities that aggprof got from its own file end here, with the exec. */
static void workload_run(int gate, char **command)
{
    char go;

    if (read(gate, &go, sizeof(go)) != sizeof(go) || setgid(getgid()) || setuid(getuid()))
        _exit(STATUS_OWN_FAILURE);
    execvp(command[0], command);
    const int cause = errno;
    send(gate, &cause, sizeof(cause), MSG_NOSIGNAL);
    _exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

static void file_unmap(void *mapped)
{
    munmap(mapped, 1);
}

static void file_map(GPtrArray *mappings, const char *path)
{
    auto_close int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    void *mapped = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);

    if (mapped != MAP_FAILED)
        g_ptr_array_add(mappings, mapped);
}

/*
 * A held command has its program and libraries mapped already, so that the capture indexes them
 * beforehand. ldd has the rights that the command is about to have, and no more.
 */
static GPtrArray *program_map(const char *name)
{
    GPtrArray *mappings = g_ptr_array_new_with_free_func(file_unmap);
    g_autofree char *path = g_find_program_in_path(name), *listing = NULL;

    if (!path)
        return mappings;
    file_map(mappings, path);
    g_spawn_sync(NULL, (char *[]){"/usr/bin/ldd", path, NULL}, NULL, G_SPAWN_STDERR_TO_DEV_NULL,
                 NULL, NULL, &listing, NULL, NULL, NULL);
    g_auto(GStrv) words = g_strsplit_set(listing ? listing : "", " \t\n", -1);

    for (char **word = words; *word; word++)
        if (**word == '/')
            file_map(mappings, *word);
    return mappings;
}

bool workload_fork(struct workload *workload, char **command, GError **error)
{
    int gate[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate))
        return fail(error, "cannot start %s: %s", command[0], g_strerror(errno));
    g_autoptr(GPtrArray) mappings = program_map(command[0]);
    *workload = (struct workload){fork(), gate[0], command[0]};
    if (!workload->pid) {
        close(gate[0]);
        workload_run(gate[1], command);
    }
    descriptor_close(&gate[1]);
    return workload->pid > 0 || fail(error, "cannot start %s: %s", command[0], g_strerror(errno));
}

bool workload_release(struct workload *workload, GError **error)
{
    int cause;

    send(workload->gate, "", 1, MSG_NOSIGNAL);
    if (recv(workload->gate, &cause, sizeof(cause), MSG_WAITALL) != sizeof(cause))
        return true;
    return fail(error, "cannot run %s: %s; check its %s", workload->name, g_strerror(cause),
                cause == ENOENT ? "name and PATH" : "permissions and format");
}

void workload_forward(const struct workload *workload, const struct signalfd_siginfo *signal)
{
    if (signal->ssi_code != SI_KERNEL || signal->ssi_signo != SIGINT ||
        getpgid(workload->pid) != getpgrp())
        kill(workload->pid, (int)signal->ssi_signo);
}

int workload_peek(const struct workload *workload)
{
    siginfo_t end = {0};

    if (waitid(P_PID, workload->pid, &end, WEXITED | WNOHANG | WNOWAIT) || !end.si_pid)
        return -1;
    return end.si_status + (end.si_code == CLD_EXITED ? 0 : STATUS_SIGNAL);
}

int workload_report(bool has_command, const GError *error)
{
    const int status = error_report(error);

    return status == STATUS_FAILED && has_command ? STATUS_OWN_FAILURE : status;
}

int workload_wait(struct workload *workload)
{
    auto_close int signals = signals_open(NULL);
    auto_close int ended = (int)syscall(SYS_pidfd_open, workload->pid, 0);
    struct pollfd fds[] = {{ended, POLLIN, 0}, {signals, POLLIN, 0}};
    struct signalfd_siginfo signal;
    int status = 0;

    descriptor_close(&workload->gate);
    while (ended >= 0 && poll(fds, G_N_ELEMENTS(fds), -1) > 0 && !fds[0].revents)
        if (read(signals, &signal, sizeof(signal)) > 0 && signal.ssi_signo != SIGUSR1)
            workload_forward(workload, &signal);
    waitpid(workload->pid, &status, 0);
    return WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}
