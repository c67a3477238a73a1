/* Finds the language runtimes that processes have mapped now. Sandboxed children read the files. */
#pragma once

#include "summary/languages.h"

#include <glib.h>

/* An array of struct running_runtime, with one for each file. */
GArray *running_runtimes(void);
