#include "profiles/replies.h"

#define FILE_TYPE_MASK 0170000
#define FILE_TYPE_SOCKET 0140000
#define FAMILY_UNIX 1
#define SOCKET_ESTABLISHED 1
#define SOCKET_CONNECTING 2

/* One that was accepted has its listener's address, or for TCP its listener's backlog. */
__noinline bool reply_is_on_client_socket(struct scratch *scratch, __u32 fd)
{
    struct file *file = scratch ? task_file(AT(task_struct, scratch->task), fd) : NULL;

    if (!file || (BPF_CORE_READ(file, f_inode, i_mode) & FILE_TYPE_MASK) != FILE_TYPE_SOCKET)
        return false;
    struct socket *socket = BPF_CORE_READ(file, private_data);
    struct sock *sock = BPF_CORE_READ(socket, sk);
    const __u8 socket_state = BPF_CORE_READ(sock, __sk_common.skc_state);

    if (socket_state != SOCKET_ESTABLISHED && socket_state != SOCKET_CONNECTING)
        return false;
    return BPF_CORE_READ(sock, __sk_common.skc_family) == FAMILY_UNIX
               ? !BPF_CORE_READ(AT(unix_sock, sock), addr)
               : !BPF_CORE_READ(sock, sk_max_ack_backlog);
}

__noinline int reply_note_own(struct scratch *scratch)
{
    if (scratch)
        reply_note(scratch, bpf_get_current_task_btf(), NULL);
    return 0;
}
