/* Preloaded, this makes uname() give $RELEASE and $VERSION_TEXT. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

int uname(struct utsname *name)
{
    syscall(SYS_uname, name);
    snprintf(name->release, sizeof(name->release), "%s", getenv("RELEASE"));
    snprintf(name->version, sizeof(name->version), "%s", getenv("VERSION_TEXT"));
    return 0;
}
