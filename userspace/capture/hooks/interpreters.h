/* The interpreters whose script names a process, and what their options mean; see programs.h. */
#pragma once

#include "programs.h"

#include <glib.h>

struct interpreter_word {
    struct word_key key;
    struct word_meaning meaning;
};

/* An array of those. */
GArray *interpreters_words(void);
