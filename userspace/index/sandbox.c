#include "index/sandbox.h"
#include "base/files.h"
#include "base/units.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#ifdef __aarch64__
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#endif

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define ALLOW(name) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), RETURN(SECCOMP_RET_ALLOW)

/*
 * The filter, not a change of user, is what confines the child. Changing user would mean that the
 * parent kept CAP_SETUID, and even nobody can open files and sockets.
 */
static const struct sock_filter filter[] = {
    LOAD(arch),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCHITECTURE, 1, 0),
    RETURN(SECCOMP_RET_KILL_PROCESS),
    LOAD(nr),
    ALLOW(read),
    ALLOW(write),
    ALLOW(fstat),
    ALLOW(close),
    ALLOW(brk),
    ALLOW(mmap),
    ALLOW(mremap),
    ALLOW(munmap),
    ALLOW(futex),
    ALLOW(exit_group),
    RETURN(SECCOMP_RET_ERRNO | EPERM),
};

bool sandbox_enter(struct sandbox_limits allowed)
{
    const struct {
        int resource;
        rlim_t most;
    } limits[] = {{RLIMIT_DATA, allowed.memory + file_field("/proc/self/status", "VmData:") * KIB},
                  {RLIMIT_FSIZE, allowed.output},
                  {RLIMIT_CPU, allowed.cpu_seconds},
                  {RLIMIT_CORE, 0}};
    const struct sock_fprog program = {G_N_ELEMENTS(filter), (struct sock_filter *)filter};
    cap_t none = cap_init();
    const bool dropped = !cap_set_proc(none);

    cap_free(none);
    /* This fails only where a limit is lower already. */
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        setrlimit(limits[i].resource, &(struct rlimit){limits[i].most, limits[i].most});
    if (!dropped || prctl(PR_SET_DUMPABLE, 0))
        return false;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        return false;
    return !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}
