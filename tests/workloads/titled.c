/* Takes any arguments, and awaits a line. With TITLE set, it first writes that over them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    const char *title = getenv("TITLE");
    const size_t room = argv[argc - 1] + strlen(argv[argc - 1]) - argv[0];

    /* It leaves the rest as it is, which is what could give a secret away. */
    if (title)
        memmove(argv[0], title, strnlen(title, room - 1) + 1);
    puts("ready");
    fflush(stdout);
    return getchar() == EOF;
}
