/* The protocol is one datagram. libsystemd would bring five more libraries into a root process. */
#include "collector/systemd.h"

#include "base/files.h"
#include "base/times.h"
#include "base/units.h"

#include <sys/socket.h>
#include <sys/un.h>

void systemd_notify(const char *message)
{
    const char *path = g_getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (!path ||
        g_strlcpy(address.sun_path, path, sizeof(address.sun_path)) >= sizeof(address.sun_path))
        return;
    auto_close int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (*path == '@')
        address.sun_path[0] = '\0';
    sendto(fd, message, strlen(message), 0, (const struct sockaddr *)&address,
           offsetof(struct sockaddr_un, sun_path) + strlen(path));
}

int64_t systemd_next_notice(void)
{
    const char *text = g_getenv("WATCHDOG_USEC");
    int64_t limit;

    return text && number_parse(text, 1, DAY, &limit, NULL)
               ? time_now(CLOCK_MONOTONIC) + limit * MICROSECOND / 2
               : INT64_MAX;
}
