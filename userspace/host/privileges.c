#include "host/privileges.h"
#include "base/error.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* SYSLOG is for kallsyms, and the last three are for opening the files that others have mapped. */
#define KEPT                                                               \
    (PRIVILEGE(CAP_BPF) | PRIVILEGE(CAP_PERFMON) | PRIVILEGE(CAP_SYSLOG) | \
     PRIVILEGE(CAP_SYS_PTRACE) | PRIVILEGE(CAP_DAC_READ_SEARCH) |          \
     PRIVILEGE(CAP_CHECKPOINT_RESTORE))

bool privilege_is_held(cap_value_t capability)
{
    cap_t held = cap_get_proc();
    cap_flag_value_t value = CAP_CLEAR;

    cap_get_flag(held, capability, CAP_EFFECTIVE, &value);
    cap_free(held);
    return value == CAP_SET;
}

bool privilege_raise(cap_value_t capability, bool effective)
{
    const bool was = privilege_is_held(capability);
    cap_t held = cap_get_proc();

    cap_set_flag(held, CAP_EFFECTIVE, 1, &capability, effective ? CAP_SET : CAP_CLEAR);
    if (was != effective)
        cap_set_proc(held);
    cap_free(held);
    return was;
}

bool privileges_suffice(GError **error)
{
    const bool bpf = privilege_is_held(CAP_BPF);
    const bool perfmon = privilege_is_held(CAP_PERFMON);

    if ((bpf && perfmon) || privilege_is_held(CAP_SYS_ADMIN))
        return true;
    return fail(error,
                "cannot profile: this process lacks %s; run it as root, for example with sudo",
                bpf       ? "CAP_PERFMON"
                : perfmon ? "CAP_BPF"
                          : "CAP_BPF and CAP_PERFMON");
}

uint64_t privileges_for_directory(const char *path)
{
    struct stat status;

    if (!stat(path, &status) && status.st_uid == geteuid() && (status.st_mode & S_IRWXU) == S_IRWXU)
        return 0;
    return PRIVILEGE(CAP_DAC_OVERRIDE) | PRIVILEGE(CAP_FOWNER);
}

static bool privileges_limit(uint64_t permitted, uint64_t effective, GError **error)
{
    cap_t kept = cap_init();

    for (cap_value_t capability = 0; capability < cap_max_bits(); capability++) {
        if ((permitted & PRIVILEGE(capability)) && privilege_is_held(capability)) {
            cap_set_flag(kept, CAP_PERMITTED, 1, &capability, CAP_SET);
            if (effective & PRIVILEGE(capability))
                cap_set_flag(kept, CAP_EFFECTIVE, 1, &capability, CAP_SET);
        }
    }
    /* Without the second, root would get everything back by running any program. */
    const bool dropped = (!cap_set_proc(kept) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) ||
                         fail(error, "cannot drop capabilities: %s", g_strerror(errno));
    cap_free(kept);
    return dropped;
}

bool privileges_keep_only(uint64_t kept, GError **error)
{
    return privileges_limit(kept, kept, error);
}

bool privileges_drop(uint64_t extra, GError **error)
{
    const uint64_t admin = PRIVILEGE(CAP_SYS_ADMIN);

    if (extra == ALL_PRIVILEGES)
        return true;
    /* It stands in for these two where they were not given. */
    if (!privilege_is_held(CAP_BPF) || !privilege_is_held(CAP_PERFMON))
        return privileges_keep_only(KEPT | extra | admin, error);
    return privileges_limit(KEPT | extra, (KEPT | extra) & ~admin, error);
}
