/* packets SECONDS: sends datagrams to a socket of its own on loopback. */
#include "work.h"

#include <netinet/in.h>

int main(int argc, char **argv)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const double end = seconds_on(CLOCK_MONOTONIC) + number(argc, argv, 1, 1);
    const int fd = socket(AF_INET, SOCK_DGRAM, 0);
    socklen_t size = sizeof(address);

    if (bind(fd, (void *)&address, size) || getsockname(fd, (void *)&address, &size))
        return 1;
    while (seconds_on(CLOCK_MONOTONIC) < end)
        sendto(fd, "packet", 6, 0, (void *)&address, size);
    return 0;
}
