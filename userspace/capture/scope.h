/* Tells the programs which process trees to count. */
#pragma once

#include "capture/capture.h"

/* Before loading. */
void scope_configure(struct capture *capture);

/* After loading: follows forks from now on, and marks the descendants that exist already. */
bool scope_attach(struct capture *capture, GError **error);
