/* The languages whose frames a summary can hold, and the names that stand in for what is missing.
 */
#pragma once

#include "runtimes.h"

#define JIT_FILE "[jit]"
#define BUILTIN_FILE "[builtin]" /* of a function that the runtime has in C */

/* A file that holds a runtime, and is in use. */
struct running_runtime {
    char *path; /* as its processes see it */
    int processes;
    struct runtime runtime;
};

/* As JSON gives it; "" for none. */
static inline const char *language_name(enum language language)
{
    static const char *const names[LANGUAGES] = {
        [LANGUAGE_PYTHON] = "python", [LANGUAGE_PHP] = "php", [LANGUAGE_RUBY] = "ruby"};

    return language && language < LANGUAGES ? names[language] : "";
}
