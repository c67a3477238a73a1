/* Running out of memory ends the program with a message, and never with a partial result. */
#pragma once

/* The exit status of a sandboxed child that ran out, so that its parent can tell. */
#define MEMORY_CHILD_STATUS 100

/* Call once, first. GLib would abort instead. */
void memory_guard(void);

/* For the libraries that report a failed allocation to their caller. */
_Noreturn void memory_exhausted(void);
