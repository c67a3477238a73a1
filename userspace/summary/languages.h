/* The languages whose frames a summary can hold, and the names that stand in for what is missing.
 */
#pragma once

#include "runtimes.h"

#include <glib.h>

#define JIT_FILE "[jit]"
#define BUILTIN_FILE "[builtin]"     /* of a function that the runtime has in C */
#define GENERATED_FILE "[generated]" /* of one that a program made as it ran */

/* A file that holds a runtime, and is in use. */
struct running_runtime {
    char *path; /* as its processes see it */
    int processes;
    struct runtime runtime;
};

/* As JSON gives it; "" for none. */
static inline const char *language_name(enum language language)
{
    static const char *const names[LANGUAGES] = {[LANGUAGE_PYTHON] = "python",
                                                 [LANGUAGE_PHP] = "php",
                                                 [LANGUAGE_RUBY] = "ruby",
                                                 [LANGUAGE_JAVA] = "java",
                                                 [LANGUAGE_JAVASCRIPT] = "javascript"};

    return language && language < LANGUAGES ? names[language] : "";
}

/* As much of it as tells releases apart. The caller frees it. */
static inline char *language_version(enum language language, unsigned major, unsigned minor)
{
    return g_strdup_printf(language == LANGUAGE_JAVA || language == LANGUAGE_JAVASCRIPT ? "%u"
                                                                                        : "%u.%u",
                           major, minor);
}
