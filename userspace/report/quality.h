/* Says how good a profile's stacks and names are, and which files are to blame where they are not.
 */
#pragma once

#include "report/report.h"

/* Prints nothing if the view has kept no stacks. */
void quality_print(const struct report *report, const struct view_profile *profile);
