/* Demangled names can run to pages. */
#pragma once

/* Leaves out the arguments of templates and functions: std::vector<…>::push_back(…). Frees `name`.
 */
char *name_shorten(char *name);
