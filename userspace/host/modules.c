#include "host/modules.h"

#include <dirent.h>
#include <glib.h>
#include <sys/stat.h>

#define MODULES "/sys/module"

/* sysfs numbers its inodes in the order in which it makes them. */
uint64_t modules_newest(void)
{
    DIR *listing = opendir(MODULES);
    uint64_t newest = 0;

    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        newest = MAX(newest, entry->d_ino);
    if (listing)
        closedir(listing);
    return newest;
}

bool modules_had(const char *name, uint64_t newest)
{
    g_autofree char *path =
        g_strdup_printf(MODULES "/%.*s", (int)strlen(name) - 2, name + strlen("["));
    struct stat status;

    return !stat(path, &status) && status.st_ino <= newest;
}
