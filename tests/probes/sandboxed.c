/* Enters the indexing child's sandbox, and prints which of its attempts were allowed there. */
#include "index/sandbox.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const pid_t self = getpid();
    const int status = open("/proc/self/status", O_RDONLY);
    char text[4096];

    if (argc == 1 && !sandbox_enter((struct sandbox_limits){1 << 30, 1 << 20, 30}))
        return 1;
    printf("open: %d\n", open(argv[0], O_RDONLY) >= 0);
    printf("socket: %d\n", socket(AF_UNIX, SOCK_STREAM, 0) >= 0);
    printf("kill: %d\n", !kill(self, 0));
    printf("allocate: %d\n", malloc(3UL << 30) != NULL);
    fwrite(text, 1, read(status, text, sizeof(text)), stdout);
    return 0;
}
