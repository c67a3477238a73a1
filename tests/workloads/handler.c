/* handler SECONDS: spends them in a signal handler. */
#include "work.h"

#include <signal.h>

static double seconds;

static NOINLINE void in_handler(int number)
{
    burn(seconds);
}

static NOINLINE void signal_self(void)
{
    raise(SIGUSR1);
}

int main(int argc, char **argv)
{
    await_start();
    seconds = number(argc, argv, 1, 0.3);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = in_handler}, NULL);
    signal_self();
    return 0;
}
